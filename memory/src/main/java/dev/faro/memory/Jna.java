package dev.faro.memory;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Starts JNA, which may be Faro's or another version that comes earlier on the class path. */
public final class Jna {
  private static final String DIRECTORY = "jna.tmpdir";
  private static final String LIBRARY = "libjnidispatch.so";

  private static boolean started;

  private Jna() {}

  /**
   * Has JNA unpack its native library under one of the roots, unless the user has named a directory
   * for it. By default it would use the home directory, which may be full, read-only or noexec.
   *
   * @param scratchRoots see {@link PrivateDirectory#unpack}
   * @throws IOException with the cause and the remedy
   */
  public static synchronized void start(List<Path> scratchRoots) throws IOException {
    if (started) {
      return;
    }
    String usersDirectory = System.getProperty(DIRECTORY);
    if (usersDirectory != null) {
      initialize(
          "unset %s, or see that %s has room and allows execution"
              .formatted(DIRECTORY, usersDirectory));
    } else {
      // JNA takes its directory only from this property, which no code but JNA reads.
      System.setProperty(DIRECTORY, directoryWithRoom(scratchRoots).toString());
      try {
        initialize("use a Linux with glibc, and unset any jna.* system properties");
      } finally {
        System.clearProperty(DIRECTORY);
      }
    }
    started = true;
  }

  /** JNA cannot try a second directory, because its class stays unusable after one failure. */
  private static Path directoryWithRoom(List<Path> scratchRoots) throws IOException {
    String resource = "/com/sun/jna/" + Platform.RESOURCE_PREFIX + "/" + LIBRARY;
    Path directory = PrivateDirectory.unpack("JNA", Map.of(LIBRARY, resource), scratchRoots);
    Files.delete(directory.resolve(LIBRARY));
    return directory;
  }

  private static void initialize(String remedy) throws IOException {
    try {
      NativeLibrary.getProcess();
    } catch (Error e) {
      // JNA reports a native library of another version with a plain Error.
      String cause = "JNA, through which Faro loads UCX, did not start (" + e + ")";
      throw new DiagnosedException(new Problem(cause, remedy), e);
    }
  }
}
