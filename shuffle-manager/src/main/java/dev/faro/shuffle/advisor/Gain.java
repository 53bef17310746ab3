package dev.faro.shuffle.advisor;

/** How many times faster an application's jobs would run on Faro. */
record Gain(double low, double expected, double high) {
  private static final double LEAST_WORTHWHILE = 1.05;
  private static final double MIN_SPREAD = 0.15;
  private static final double MAX_SPREAD = 0.24;

  /** The range widens with the gain, to just under a quarter either way. */
  static Gain of(long jobMillis, double savedMillis) {
    double expected = savedMillis <= 0 ? 1 : jobMillis / (jobMillis - savedMillis);
    double spread = Math.min(MAX_SPREAD, MIN_SPREAD + (expected - 1) / 2);
    return new Gain(
        rounded(expected * (1 - spread)), rounded(expected), rounded(expected * (1 + spread)));
  }

  boolean isWorthwhile() {
    return expected >= LEAST_WORTHWHILE;
  }

  private static double rounded(double value) {
    return Math.round(value * 100) / 100.0;
  }
}
