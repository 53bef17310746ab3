package dev.faro.transport.library;

import dev.faro.memory.PrivateDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.openucx.jucx.NativeLibs;

/**
 * The jucx that the class path has picked: Faro's, or that of an earlier jar, such as RAPIDS'.
 *
 * <p>Another jar's jucx keeps its own loader, which cannot be switched off. It loads its JNI
 * library, and before that any UCX on {@code java.library.path}, so Faro must bring in neither a
 * second time.
 */
public final class Jucx {
  /** Marks Faro's replacement of jucx's loader. */
  public interface FarosLoader {}

  private static final String LIBRARY = "libjucx_amd64.so";

  private Jucx() {}

  /** Finds the libucp that jucx is going to load, whichever one Faro has loaded. */
  static Optional<Path> imposedUcp(Host host) {
    if (isFaros()) {
      return Optional.empty();
    }
    // System.loadLibrary looks for the name without a version.
    return host.libraryPath().stream()
        .map(directory -> directory.resolve("libucp.so").toAbsolutePath())
        .filter(Files::isRegularFile)
        .findFirst();
  }

  /** Loads the JNI library, once libucp is in the process. Throws {@link LinkageError}. */
  static void load(List<Path> scratchRoots) throws IOException {
    if (isFaros()) {
      Path directory =
          PrivateDirectory.unpack("jucx", Map.of(LIBRARY, "/" + LIBRARY), scratchRoots);
      System.load(directory.resolve(LIBRARY).toString());
    } else {
      NativeLibs.load();
    }
  }

  private static boolean isFaros() {
    return FarosLoader.class.isAssignableFrom(NativeLibs.class);
  }
}
