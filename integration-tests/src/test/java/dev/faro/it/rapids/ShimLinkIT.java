package dev.faro.it.rapids;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The module is compiled against stubs, so every reference is checked against RAPIDS' real jar. */
class ShimLinkIT {
  /** RAPIDS has a folder of classes for each release of Apache Spark. */
  static List<String> shims() throws IOException {
    try (ZipFile jar = new ZipFile(RapidsCluster.jar().toFile())) {
      return jar.stream()
          .map(entry -> entry.getName().replaceFirst("/.*", ""))
          .filter(folder -> folder.matches("spark\\d+"))
          .distinct()
          .sorted()
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("shims")
  void everyReferenceLinks(String shim) throws Exception {
    Spark spark =
        switch (shim.substring(0, 7)) {
          case "spark35" -> Spark.V3_5_9;
          case "spark40" -> Spark.V4_0;
          case "spark41" -> Spark.V4_1;
          case "spark42" -> Spark.V4_2;
          default -> throw new AssertionError("No Spark is laid out for " + shim);
        };
    URI faro = Suite.path("faro.jar").toUri();
    URI rapids = RapidsCluster.jar().toUri();
    List<URL> classPath = new ArrayList<>(List.of(faro.toURL(), rapids.toURL()));
    for (File jar : spark.jars().toFile().listFiles()) {
      classPath.add(jar.toURI().toURL());
    }
    for (String folder :
        List.of(rapids + "!/spark-shared/", rapids + "!/" + shim + "/", faro + "!/faro-rapids/")) {
      classPath.add(URI.create("jar:" + folder).toURL());
    }

    try (URLClassLoader loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Method check =
          loader
              .loadClass("dev.faro.shuffle.rapids.LinkCheck")
              .getDeclaredMethod("of", String.class, ClassLoader.class);
      check.setAccessible(true);

      assertThat((List<?>) check.invoke(null, "dev.faro.rapids.FaroExtension", loader)).isEmpty();
    }
  }
}
