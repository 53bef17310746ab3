package dev.faro.shuffle.rapids;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.apache.commons.lang3.reflect.MethodUtils;
import scala.Option;

/**
 * The classes of {@code dev.faro.rapids}, which lie in a folder of Faro's jar.
 *
 * <p>RAPIDS adds its own classes to one of Spark's class loaders at start. That is a child of the
 * loader of {@code extraClassPath}, so the module must be added to the same one.
 */
final class RapidsModule {
  static final String EXTENSION = "dev.faro.rapids.FaroExtension";

  /** The only release accepted, since the module relies on more than RAPIDS' signatures. */
  private static final String TESTED_RELEASE = "26.08.1";

  private static final String FOLDER = "faro-rapids/";
  private static final String RAPIDS = "com.nvidia.spark.rapids.";
  private static final String CURE =
      "; use RAPIDS " + TESTED_RELEASE + " on an Apache Spark that it supports";

  /** The class loader that has RAPIDS' jar. */
  private final ClassLoader context;

  private RapidsModule(ClassLoader context) {
    this.context = context;
  }

  static RapidsModule find() {
    return new RapidsModule(Thread.currentThread().getContextClassLoader());
  }

  /** Loads the module if RAPIDS is the tested release, and has all that the module calls. */
  void checkAndLoad() throws RapidsUnfitException {
    String release = release();
    if (!release.equals(TESTED_RELEASE)) {
      throw new RapidsUnfitException("this is RAPIDS " + release + CURE);
    }
    // A vendor's shim has a suffix, as in spark400db173, and may plan exchanges differently.
    String manager = (String) callShimLoader("getRapidsShuffleManagerClass");
    if (!manager.matches(".*\\.spark\\d+\\.\\w+")) {
      throw new RapidsUnfitException("RAPIDS runs on a vendor's Spark (" + manager + ")" + CURE);
    }
    List<String> problems = LinkCheck.of(EXTENSION, load());
    if (!problems.isEmpty()) {
      throw notLinking(problems.get(0), new LinkageError(String.join("\n", problems)));
    }
  }

  private String release() throws RapidsUnfitException {
    Properties build = new Properties();
    try (InputStream in = context.getResourceAsStream("rapids4spark-version-info.properties")) {
      if (in != null) {
        build.load(in);
      }
    } catch (IOException e) {
      throw new RapidsUnfitException("RAPIDS' jar cannot be read (" + e + ")" + CURE, e);
    }
    return build.getProperty("version", "of no known release");
  }

  /** Adds the module to RAPIDS' class loader, and returns that. Adding it twice does no harm. */
  ClassLoader load() throws RapidsUnfitException {
    String entry = EXTENSION.replace('.', '/') + ".class";
    URL file = RapidsModule.class.getClassLoader().getResource(FOLDER + entry);
    if (file == null) {
      throw new RapidsUnfitException(
          "the jar has no folder " + FOLDER + "; keep it when you shade Faro's jar");
    }
    ClassLoader loader = (ClassLoader) callShimLoader("getShimClassLoader");
    String path = file.toString();
    try {
      URL folder = URI.create(path.substring(0, path.length() - entry.length())).toURL();
      MethodUtils.invokeMethod(loader, /* forceAccess= */ true, "addURL", folder);
      return loader;
    } catch (IOException | ReflectiveOperationException | RuntimeException e) {
      throw notLinking(e.toString(), e);
    }
  }

  /** On an executor, returns the GPU that RAPIDS has taken, if it has taken one. */
  Optional<Integer> gpuOrdinal() throws RapidsUnfitException {
    ClassLoader loader = (ClassLoader) callShimLoader("getShimClassLoader");
    Option<?> ordinal = (Option<?>) call(loader, "GpuDeviceManager", "getDeviceId");
    return ordinal.isEmpty() ? Optional.empty() : Optional.of((Integer) ordinal.get());
  }

  private Object callShimLoader(String method) throws RapidsUnfitException {
    return call(context, "ShimLoader", method);
  }

  private static Object call(ClassLoader loader, String type, String method)
      throws RapidsUnfitException {
    try {
      return loader.loadClass(RAPIDS + type).getMethod(method).invoke(null);
    } catch (ReflectiveOperationException | LinkageError e) {
      throw notLinking(e.toString(), e);
    }
  }

  private static RapidsUnfitException notLinking(String what, Throwable cause) {
    return new RapidsUnfitException("its module does not link (" + what + ")" + CURE, cause);
  }
}
