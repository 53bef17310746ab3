package dev.faro.shuffle.rapids;

/** Faro's RAPIDS module cannot be used. The message gives the cause, then the cure. */
final class RapidsUnfitException extends Exception {
  private static final long serialVersionUID = 1;

  RapidsUnfitException(String causeAndCure) {
    super(causeAndCure);
  }

  RapidsUnfitException(String causeAndCure, Throwable cause) {
    super(causeAndCure, cause);
  }
}
