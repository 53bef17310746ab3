package dev.faro.memory;

import org.jspecify.annotations.Nullable;

/** Memory could not be allocated, registered or copied. */
public final class MemoryException extends DiagnosedException {
  private static final long serialVersionUID = 1;

  public MemoryException(String message) {
    this(message, null);
  }

  public MemoryException(String message, @Nullable Throwable cause) {
    this(new Problem(message, null), cause);
  }

  public MemoryException(Problem problem, @Nullable Throwable cause) {
    super(problem, cause);
  }
}
