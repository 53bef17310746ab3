package dev.faro.it.harness;

import java.io.IOException;

/** Runs short commands. */
public final class Shell {
  private Shell() {}

  /** Returns whether it ran and succeeded. */
  public static boolean attempt(String... words) {
    try {
      ProcessBuilder command =
          new ProcessBuilder(words)
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD);
      return command.start().onExit().join().exitValue() == 0;
    } catch (IOException notInstalled) {
      return false;
    }
  }

  /** Signals one process of the test's own, and returns whether it was there. */
  public static boolean signal(String name, long pid) {
    return attempt("sh", "-c", "kill -s " + name + " " + pid);
  }
}
