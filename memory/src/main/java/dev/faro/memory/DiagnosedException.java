package dev.faro.memory;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A failure whose cause and remedy are available as fields, as well as in its message. */
public class DiagnosedException extends IOException implements Problem.Carrier {
  private static final long serialVersionUID = 1;

  private final Problem problem;

  public DiagnosedException(Problem problem, @Nullable Throwable cause) {
    super(problem.message(), cause);
    this.problem = problem;
  }

  @Override
  public Problem problem() {
    return problem;
  }
}
