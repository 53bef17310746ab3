package jcuda;

import dev.faro.memory.JCudaLibrary;
import java.io.IOException;
import java.util.List;

/**
 * Replaces JCuda's class of the same name, which the jar leaves out. {@link JCudaLibrary} says why.
 */
public final class LibUtilsCuda implements JCudaLibrary.FarosLoader {
  private LibUtilsCuda() {}

  /**
   * Called by each JCuda API as its class initializes. Those that Faro does not use, such as the
   * runtime API and JCublas, load just as they do without Faro.
   */
  public static void loadLibrary(String libraryName, String... dependentLibraryNames) {
    if (!JCudaLibrary.isOnClassPath(libraryName)) {
      LibUtils.loadLibrary(libraryName, dependentLibraryNames);
      return;
    }
    try {
      // As in JCuda, a build on java.library.path comes first.
      System.loadLibrary(libraryName);
    } catch (UnsatisfiedLinkError notInstalled) {
      System.load(unpackedFile());
    }
  }

  /** Unpacks to {@code java.io.tmpdir} only if the job uses JCuda before Faro has unpacked it. */
  private static String unpackedFile() {
    try {
      return JCudaLibrary.unpack(List.of()).toString();
    } catch (IOException e) {
      UnsatisfiedLinkError error = new UnsatisfiedLinkError(e.getMessage());
      error.initCause(e);
      throw error;
    }
  }
}
