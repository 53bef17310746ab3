package dev.faro.memory;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** What went wrong and, if that is known, what the user can do about it. */
public record Problem(String cause, @Nullable String remedy) implements Serializable {
  /** An exception that carries a problem. */
  public interface Carrier {
    Problem problem();
  }

  /** Returns the problem that the error carries, or else its message with no remedy. */
  public static Problem of(Throwable error) {
    return error instanceof Carrier carrier
        ? carrier.problem()
        : new Problem(String.valueOf(error.getMessage()), null);
  }

  /** Returns the cause and the remedy in one line. */
  public String message() {
    return (remedy == null ? cause : cause + "; " + remedy).replaceAll("\\s*\\R\\s*", " ");
  }
}
