package dev.faro.memory;

import java.io.IOException;

/** Memory could not be allocated, registered or copied. The message names the cause. */
public final class MemoryException extends IOException {
  private static final long serialVersionUID = 1;

  public MemoryException(String message) {
    super(message);
  }

  public MemoryException(String message, Throwable cause) {
    super(message, cause);
  }
}
