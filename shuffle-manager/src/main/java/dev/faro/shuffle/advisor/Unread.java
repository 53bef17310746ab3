package dev.faro.shuffle.advisor;

/** A file that gave no advice. {@code reason} follows its name in a sentence. */
record Unread(String log, String reason) {
  static Unread because(String log, Throwable cause) {
    String firstLine = cause.toString().lines().findFirst().orElseThrow();
    return new Unread(log, "cannot be read (" + firstLine + "); check that Spark can read it");
  }
}
