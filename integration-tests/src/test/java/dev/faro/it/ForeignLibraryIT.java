package dev.faro.it;

import static dev.faro.it.harness.Application.EXECUTORS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Jars;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Other copies of the libraries in Faro's jar come before it on the executors' class path. */
class ForeignLibraryIT {
  private static final Pairs PAIRS = Pairs.mebibytes(16, 4);
  private static final String CLASS_PATH = "spark.executor.extraClassPath";

  @OnSpark(quick = Spark.V3_5)
  void getsWorkBehindHadoopsJna(Spark spark) {
    Machine.assumeUcx();
    Application application =
        spark.with(
            Setup.cluster("old-jna")
                .required()
                .set(CLASS_PATH, Jars.named("jna-5.2.0").toString()));

    PAIRS.checkOnEachExecutor(application).assertFetchedByGet();

    Map<String, String> versions =
        application.call(
            driver -> driver.onEachExecutor(() -> jnaVersion(ClassLoader.getSystemClassLoader())));
    assertThat(versions.values()).containsOnly("5.2.0");
    EXECUTORS.forEach(executor -> assertThat(application.logs().warnings(executor)).isEmpty());
  }

  /** The modules compile against Hadoop's JNA, which must not find its way into the jar. */
  @Test
  void theJarHoldsTheJnaThatItsNoticeNames() throws Exception {
    URL[] jar = {Suite.path("faro.jar").toUri().toURL()};
    try (URLClassLoader loader = new URLClassLoader(jar, ClassLoader.getPlatformClassLoader())) {
      assertThat(Suite.path("faro.readme").resolveSibling("NOTICE"))
          .content()
          .contains("(JNA) " + jnaVersion(loader));
    }
  }

  @OnSpark(quick = {})
  void aJucxAndAJCudaThatDoNotLinkFailNoTask(Spark spark, @TempDir Path classes)
      throws IOException {
    for (String name : List.of("org/openucx/jucx/NativeLibs", "jcuda/Pointer")) {
      Path file = classes.resolve(name + ".class");
      Files.createDirectories(file.getParent());
      Files.writeString(file, "not a class");
    }
    Application application =
        spark.with(
            Setup.cluster("broken-libraries")
                .faro("device.size", "64m")
                .set(CLASS_PATH, classes.toString()));

    Run<?> run = PAIRS.checkOnEachExecutor(application);

    run.assertFetchedBySparkTransport();
    run.assertCounter("fallback.ucx").isEqualTo(2);
    run.assertCounter("fallback.gpu").isEqualTo(2);
    assertThat(application.logs().warnings("0"))
        .anyMatch(line -> line.matches(".*UCX.*ClassFormatError.*put Faro's jar before.*"))
        .anyMatch(line -> line.startsWith("Faro cannot use a GPU"));
  }

  private static String jnaVersion(ClassLoader loader) throws ReflectiveOperationException {
    var version = loader.loadClass("com.sun.jna.Version").getField("VERSION");
    version.setAccessible(true);
    return (String) version.get(null);
  }
}
