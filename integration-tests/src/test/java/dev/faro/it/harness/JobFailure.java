package dev.faro.it.harness;

/** A job threw, or Spark did not start. The message holds the driver's whole stack trace. */
public final class JobFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  JobFailure(String message) {
    super(message);
  }
}
