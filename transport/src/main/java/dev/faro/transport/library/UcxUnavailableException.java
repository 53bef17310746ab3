package dev.faro.transport.library;

import dev.faro.memory.Problem;
import org.jspecify.annotations.Nullable;

/** UCX cannot be used in this JVM. The message is one line, with the cause and the remedy. */
public final class UcxUnavailableException extends Exception implements Problem.Carrier {
  private static final long serialVersionUID = 1L;

  private final Problem problem;

  public UcxUnavailableException(String reason, String remedy, @Nullable Throwable cause) {
    this(new Problem(reason, remedy), cause);
  }

  UcxUnavailableException(Problem problem, @Nullable Throwable cause) {
    super(problem.message(), cause);
    this.problem = problem;
  }

  @Override
  public Problem problem() {
    return problem;
  }
}
