package dev.faro.memory;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jcuda.JCudaVersion;
import jcuda.LibUtils;
import jcuda.LibUtilsCuda;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/**
 * The JNI library of JCuda's driver API, which loads when {@link JCudaDriver} is initialized.
 *
 * <p>JCuda's own loader writes it to a fixed name in {@code java.io.tmpdir}, and loads any file
 * that is already there, even one that another executor is still writing. Faro's jar replaces that
 * loader, {@link LibUtilsCuda}, with one that uses a private directory. A JCuda that comes earlier
 * on the class path keeps its own.
 */
public final class JCudaLibrary {
  /** Marks Faro's replacement of JCuda's loader. */
  public interface FarosLoader {}

  private static final String DRIVER = "libcuda.so.1";
  private static final Pattern DRIVER_ERROR = Pattern.compile(Pattern.quote(DRIVER) + ": .*");

  private static @Nullable Path unpacked;

  /**
   * The first failure is kept, because the JVM reports a class's initialization error only once.
   */
  private static volatile @Nullable Problem failure;

  private JCudaLibrary() {}

  /**
   * Initializes {@link JCudaDriver}, or throws with the reason. This must not hold the class's
   * lock, which a job's thread that is already initializing JCuda needs in {@link #unpack}.
   */
  static void load(List<Path> scratchRoots) throws MemoryException {
    Problem earlier = failure;
    if (earlier != null) {
      throw new MemoryException(earlier, null);
    }
    try {
      if (isOnClassPath(name())) {
        if (FarosLoader.class.isAssignableFrom(LibUtilsCuda.class)) {
          unpack(scratchRoots);
        } else {
          placeForStockLoader();
        }
      }
      Class.forName(JCudaDriver.class.getName(), true, JCudaDriver.class.getClassLoader());
    } catch (IOException e) {
      throw new MemoryException(Problem.of(e), e);
    } catch (ClassNotFoundException | LinkageError e) {
      Problem reason = explain(e);
      failure = reason;
      throw new MemoryException(reason, e);
    }
  }

  /** Returns whether this is the driver API's library, and a jar contains it. */
  public static boolean isOnClassPath(String libraryName) {
    return libraryName.equals(name()) && JCudaLibrary.class.getResource(resource()) != null;
  }

  /**
   * Returns the library's file, which the first call unpacks. A copy of this class in another class
   * loader gets another file, as the JVM requires.
   *
   * @param scratchRoots see {@link PrivateDirectory#unpack}
   */
  public static synchronized Path unpack(List<Path> scratchRoots) throws IOException {
    if (unpacked == null) {
      unpacked =
          PrivateDirectory.unpack("JCuda", Map.of(fileName(), resource()), scratchRoots)
              .resolve(fileName());
    }
    return unpacked;
  }

  /** Writes the library atomically to the path from which JCuda's own loader loads it. */
  private static void placeForStockLoader() throws IOException {
    Path directory = Path.of(System.getProperty("java.io.tmpdir"));
    Path file = directory.resolve(fileName());
    Path partial = directory.resolve(fileName() + "." + UUID.randomUUID());
    try (InputStream in = JCudaLibrary.class.getResourceAsStream(resource())) {
      byte[] library = in.readAllBytes();
      if (!Files.isReadable(file) || !Arrays.equals(Files.readAllBytes(file), library)) {
        Files.move(Files.write(partial, library), file, ATOMIC_MOVE);
      }
    } catch (IOException e) {
      partial.toFile().delete();
      String cause =
          "another jar's JCuda, which loads only from java.io.tmpdir, could not be unpacked to ";
      String remedy =
          "point java.io.tmpdir at a directory with room, or put Faro's jar first on the class"
              + " path";
      throw new DiagnosedException(new Problem(cause + file + " (" + e + ")", remedy), e);
    }
  }

  private static Problem explain(Throwable error) {
    // If the job was first to use JCuda, the reason is in a cause.
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      Matcher reason = DRIVER_ERROR.matcher(String.valueOf(cause.getMessage()));
      if (reason.find()) {
        return reason.group().contains("No such file")
            ? new Problem("no NVIDIA driver is installed (" + DRIVER + " does not load)", null)
            : new Problem(
                "the NVIDIA driver does not load (" + reason.group() + ")",
                "install or mount it again");
      }
    }
    // JCuda's own loader appends the stack trace of each attempt to its message.
    String firstLine = error.toString().lines().findFirst().orElseThrow();
    return new Problem(
        "JCuda's native library does not load (" + firstLine + ")",
        "it needs libstdc++ on Linux x86-64, and Faro's jar before any other that holds JCuda");
  }

  private static String name() {
    return LibUtils.createPlatformLibraryName("JCudaDriver-" + JCudaVersion.get());
  }

  private static String fileName() {
    return LibUtils.createLibraryFileName(name());
  }

  private static String resource() {
    return "/lib/" + fileName();
  }
}
