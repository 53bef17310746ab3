package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Logs;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.util.MutableURLClassLoader;
import org.junit.jupiter.api.io.TempDir;

/**
 * Faro's plugin beside a RAPIDS that it cannot use. The stand-in has only the release's name and
 * the class that Faro asks for RAPIDS' class loader, so none of Faro's hooks link.
 */
class RapidsGuardIT {
  private static final String PLUGIN = "dev.faro.shuffle.rapids.RapidsPlugin";

  private static Setup setup(String name) {
    return Setup.local(name).faro("device.size", "64m");
  }

  @OnSpark(quick = Spark.V4_3)
  void anotherReleaseAVendorsBuildAndAMissingHookEachGiveOneWarning(
      Spark spark, @TempDir Path folder) throws IOException {
    Application application = spark.with(setup("guard"));
    String[][] cases = {
      {"26.10.0", "spark359", "this is RAPIDS 26.10.0; use RAPIDS 26.08.1"},
      {"26.08.1", "spark400db173", "RAPIDS runs on a vendor's Spark"},
      {"26.08.1", "spark359", "its module does not link (java.lang.ClassNotFoundException"}
    };
    for (String[] each : cases) {
      URL rapids = standIn(folder, each[0], each[1]);
      int earlier = application.logs().warnings(Logs.DRIVER).size();

      Run<String> run = application.run(driver -> startPlugin(driver, rapids));

      assertThat(run.value()).as("spark.sql.extensions").isEmpty();
      run.assertCounter("fallback.rapids").isOne();
      assertThat(application.logs().warnings(Logs.DRIVER).stream().skip(earlier))
          .singleElement()
          .asString()
          .contains("through host memory", each[2]);
      application.call(RapidsGuardIT::restart);
    }
  }

  @OnSpark(quick = Spark.V4_3)
  void underRequiredAnotherReleaseIsAnError(Spark spark, @TempDir Path folder) throws IOException {
    Application application = spark.with(setup("guard-required").faro("required", "true"));
    URL rapids = standIn(folder, "26.10.0", "spark359");

    assertThatThrownBy(() -> application.call(driver -> startPlugin(driver, rapids)))
        .hasMessageContainingAll("this is RAPIDS 26.10.0", "Unset spark.shuffle.faro.required");
  }

  @OnSpark(quick = Spark.V4_3)
  void withoutADevicePoolItSaysWhatToSetAndJobsRun(Spark spark) {
    Application application =
        spark.with(Setup.local("guard-no-pool").required().set("spark.plugins", PLUGIN));

    Run<Long> run = application.run(driver -> driver.session().range(100).distinct().count());

    assertThat(run.value()).isEqualTo(100);
    run.assertOnFaro();
    application.logs().assertWarnedOnce(Logs.DRIVER, "spark.shuffle.faro.device.size is not set");
  }

  private static Void restart(Driver driver) {
    driver.restart();
    return null;
  }

  /** Starts the plugin twice, as RAPIDS does with two copies of the jar. Returns the extensions. */
  private static String startPlugin(Driver driver, URL rapids) throws Exception {
    SparkContext context = driver.context().sc();
    Thread thread = Thread.currentThread();
    ClassLoader usual = thread.getContextClassLoader();
    try (MutableURLClassLoader loader = new MutableURLClassLoader(new URL[] {rapids}, usual)) {
      thread.setContextClassLoader(loader);
      for (int copy = 0; copy < 2; copy++) {
        SparkPlugin plugin = (SparkPlugin) loader.loadClass(PLUGIN).getConstructor().newInstance();
        plugin.driverPlugin().init(context, withConf(context.conf()));
      }
      return context.conf().get("spark.sql.extensions", "");
    } finally {
      thread.setContextClassLoader(usual);
    }
  }

  private static PluginContext withConf(SparkConf conf) {
    return (PluginContext)
        Proxy.newProxyInstance(
            PluginContext.class.getClassLoader(),
            new Class<?>[] {PluginContext.class},
            (proxy, method, arguments) -> conf);
  }

  private static URL standIn(Path parent, String release, String shim) throws IOException {
    Path folder = Files.createTempDirectory(parent, "rapids");
    Files.writeString(folder.resolve("rapids4spark-version-info.properties"), "version=" + release);
    Path source =
        Files.writeString(
            folder.resolve("ShimLoader.java"),
            """
            package com.nvidia.spark.rapids;
            public class ShimLoader {
              public static ClassLoader getShimClassLoader() {
                return ShimLoader.class.getClassLoader();
              }
              public static String getRapidsShuffleManagerClass() {
                return "com.nvidia.spark.rapids.%s.RapidsShuffleManager";
              }
            }
            """
                .formatted(shim));
    String[] arguments = {"-proc:none", "-cp", "", "-d", folder.toString(), source.toString()};
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments)).isZero();
    return folder.toUri().toURL();
  }
}
