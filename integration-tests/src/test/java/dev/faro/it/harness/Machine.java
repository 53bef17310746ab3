package dev.faro.it.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import java.util.zip.ZipFile;

/** What this machine offers, found without asking Faro, whose answer is under test. */
public final class Machine {
  private static final String NO_UCX =
      "neither the jar nor the system has UCX (-Ducx.required=true makes this a failure)";
  private static final boolean EXPECTS_UCX =
      Boolean.getBoolean("ucx.required") || jarHasUcx() || systemHasUcx();

  static {
    if (!EXPECTS_UCX) {
      System.out.println("Expecting Spark's transport in place of UCX: " + NO_UCX);
    }
  }

  private Machine() {}

  public static boolean expectsUcx() {
    return EXPECTS_UCX;
  }

  /** Skips the rest of a test where there is no UCX. */
  public static void assumeUcx() {
    assumeTrue(EXPECTS_UCX, NO_UCX);
  }

  public static boolean systemHasUcx() {
    String folders =
        System.getenv().getOrDefault("LD_LIBRARY_PATH", "")
            + ":/usr/lib:/usr/lib64:/usr/local/lib:/usr/lib/x86_64-linux-gnu";
    return Stream.of(folders.split(":", -1))
        .anyMatch(folder -> Files.exists(Path.of(folder, "libucp.so.0")));
  }

  public static boolean hasGpu() {
    return Files.exists(Path.of("/dev/nvidiactl"));
  }

  private static boolean jarHasUcx() {
    try (ZipFile jar = new ZipFile(Suite.path("faro.jar").toFile())) {
      return jar.stream().anyMatch(entry -> entry.getName().contains("libucp"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
