package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Blocks;
import dev.faro.it.harness.Blocks.Source;
import dev.faro.it.harness.ClassLoaders;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.TestGpu;
import dev.faro.shuffle.device.DeviceBlock;
import java.util.Collections;
import java.util.List;
import org.apache.spark.SparkEnv;

/** Device blocks stay on the GPU when a task has a copy of Faro's classes of its own. */
class DeviceClassLoaderIT {
  @OnSpark(quick = {})
  void executorUserClassPathFirst(Spark spark) {
    check(spark, ClassLoaders.EXECUTOR_USER_FIRST, /* secondCopy= */ true);
  }

  @OnSpark(quick = {})
  void shadedWithUserClassPathFirst(Spark spark) {
    check(spark, ClassLoaders.SHADED_USER_FIRST, /* secondCopy= */ true);
  }

  @OnSpark(quick = {})
  void everyOtherPlaceOfTheJar(Spark spark) {
    for (ClassLoaders loaders :
        List.of(
            ClassLoaders.DRIVER_USER_FIRST,
            ClassLoaders.JARS_AND_CLASS_PATH,
            ClassLoaders.SHADED)) {
      check(spark, loaders, /* secondCopy= */ false);
    }
  }

  private static void check(Spark spark, ClassLoaders loaders, boolean secondCopy) {
    Machine.assumeUcx();
    Setup setup = Setup.cluster("device-loaders").required().faro("device.size", "256m");
    loaders.run(
        spark,
        TestGpu.besideApplication(setup),
        application -> {
          for (Source source : Source.values()) {
            Blocks blocks = Blocks.of(source, 0, 64, 1 << 20);
            checkInIsolatedSession(application, blocks);
            checkInIsolatedSession(application, blocks.intoOwnMemory());
          }
          // Only slices that were published in place can share a get.
          checkInIsolatedSession(
                  application, new Blocks(0, Collections.nCopies(500, 4096L), Source.SLICES, false))
              .assertCounter("read.gets")
              .isLessThan(20);
          application.assertDropLeavesNothing();

          var copies =
              application.call(
                  ClassLoaders.inIsolatedSession(
                      driver -> driver.onEachExecutor(DeviceClassLoaderIT::hasOwnCopy)));
          assertThat(copies.values()).containsOnly(secondCopy);
        });
  }

  private static Run<?> checkInIsolatedSession(Application application, Blocks blocks) {
    Run<?> run =
        application.run(
            ClassLoaders.inIsolatedSession(
                driver -> blocks.checkOnEachExecutor(driver, blocks.written(driver))));
    DeviceBlockIT.assertWentDirectly(run, blocks);
    return run;
  }

  private static boolean hasOwnCopy() {
    ClassLoader managers = SparkEnv.get().shuffleManager().getClass().getClassLoader();
    return DeviceBlock.class.getClassLoader() != managers;
  }
}
