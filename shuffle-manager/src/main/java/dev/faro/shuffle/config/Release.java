package dev.faro.shuffle.config;

/** This release of Faro. */
public final class Release {
  /** A constant, since a jar that a user merges with others loses its manifest. */
  public static final String VERSION = "0.2.0";

  private Release() {}
}
