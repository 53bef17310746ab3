package dev.faro.tools.cli;

/** A failure whose message is all that the user needs: it is printed without a stack trace. */
public final class CommandException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public CommandException(String message) {
    super(message);
  }

  public CommandException(String message, Throwable cause) {
    super(message, cause);
  }
}
