package dev.faro.it.harness;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.faro.tools.launcher.ProcessTrees;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletionException;

/** Runs commands. */
public final class Shell {
  private Shell() {}

  /** Runs a command, and returns whether it exists and succeeded. */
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

  /** Runs a command with its output in a file, and fails unless it succeeds in ten minutes. */
  public static void complete(ProcessBuilder command, Path log) throws IOException {
    Process process = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      int status = process.onExit().orTimeout(10, MINUTES).join().exitValue();
      if (status != 0) {
        throw new AssertionError(command.command() + " exited with " + status + "; see " + log);
      }
    } catch (CompletionException late) {
      ProcessTrees.kill(process);
      throw new AssertionError(command.command() + " did not end; see " + log, late);
    }
  }

  /** Signals one process of the test's own, and returns whether it was there. */
  public static boolean signal(String name, long pid) {
    return attempt("sh", "-c", "kill -s " + name + " " + pid);
  }
}
