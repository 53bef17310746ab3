package dev.faro.it.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.List;

/** A tmpfs that only one command sees, and that ends with it. */
public final class SmallDisk {
  private SmallDisk() {}

  /** Returns the words to put before the command. The options are mount's, such as size=4k. */
  public static List<String> at(Path directory, String options) {
    assumeTrue(
        Shell.attempt("unshare", "--mount", "mount", "-t", "tmpfs", "tmpfs", directory.toString()),
        "mounting file systems needs root and unshare");
    String script = "mount -t tmpfs -o \"$0\" tmpfs \"$1\"; shift; exec \"$@\"";
    return List.of("unshare", "--mount", "sh", "-ec", script, options, directory.toString());
  }
}
