package dev.faro.tools.cli;

import java.io.IOException;
import java.io.UncheckedIOException;

/** The work of a command in {@code bin/}, whose outcome becomes the exit status. */
public interface Command {
  /** Returns whether every result was right. */
  boolean run() throws IOException;

  /** Runs a command and exits with 0, with 1 for a wrong result, or with 2 if it could not run. */
  static void exitAfter(String name, Command command) {
    int status = 2;
    try {
      status = command.run() ? 0 : 1;
    } catch (CommandException e) {
      System.err.println(name + ": " + e.getMessage());
    } catch (IOException | UncheckedIOException e) {
      System.err.println(name + ": " + e);
    }
    System.exit(status);
  }
}
