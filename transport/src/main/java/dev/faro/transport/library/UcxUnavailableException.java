package dev.faro.transport.library;

import java.io.IOException;

/** UCX cannot be used in this JVM. The message is one line, with the cause and the cure. */
public final class UcxUnavailableException extends Exception {
  private static final long serialVersionUID = 1L;

  public UcxUnavailableException(String message) {
    super(oneLine(message));
  }

  public UcxUnavailableException(String message, Throwable cause) {
    super(oneLine(message), cause);
  }

  /** For a cause whose own message gives the cure. */
  UcxUnavailableException(IOException cause) {
    this(String.valueOf(cause.getMessage()), cause);
  }

  private static String oneLine(String message) {
    return message.replaceAll("\\s*\\R\\s*", " ");
  }
}
