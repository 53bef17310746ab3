package dev.faro.shuffle.rapids;

import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.config.Setting;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.storage.AssignedGpu;
import java.lang.ref.WeakReference;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * RAPIDS starts this plugin by itself, because the jar's {@code spark-rapids-extra-plugins} names
 * it. Under Faro's shuffle manager it adds the module to RAPIDS' class loader and the plan rule to
 * the sessions. Under any other it does nothing.
 */
public final class RapidsPlugin implements SparkPlugin {
  private static final String MANAGER = "dev.faro.shuffle.FaroShuffleManager";
  private static final String EXTENSIONS = "spark.sql.extensions";

  /** RAPIDS starts one plugin for each copy of the jar, and only the first may act. */
  private static WeakReference<SparkContext> started = new WeakReference<>(null);

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Map<String, String> init(SparkContext context, PluginContext plugin) {
        if (isUnderFaro(plugin.conf()) && isFirstFor(context)) {
          startOnDriver(plugin.conf());
        }
        return Map.of();
      }
    };
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      @Override
      public void init(PluginContext plugin, Map<String, String> fromDriver) {
        if (isUnderFaro(plugin.conf())) {
          startOnExecutor(plugin.conf());
        }
      }
    };
  }

  private static boolean isUnderFaro(SparkConf conf) {
    return conf.get("spark.shuffle.manager", "").equals(MANAGER);
  }

  private static synchronized boolean isFirstFor(SparkContext context) {
    boolean first = started.get() != context;
    started = new WeakReference<>(context);
    return first;
  }

  private static void startOnDriver(SparkConf conf) {
    FaroConf faro = FaroConf.of(conf);
    if (faro.memory().deviceBytes() == 0) {
      leaveToHost("%s is not set; set it, such as to 16g".formatted(Setting.DEVICE_SIZE.key()));
      return;
    }
    try {
      checkSettings(conf, faro);
      RapidsModule.find().checkAndLoad();
    } catch (RapidsUnfitException e) {
      if (faro.required()) {
        throw new IllegalStateException(
            "Faro cannot keep RAPIDS' exchanges on the GPU: %s. Unset %s to send them through host memory"
                .formatted(e.getMessage(), Setting.REQUIRED.key()),
            e);
      }
      leaveToHost(String.valueOf(e.getMessage()));
      return;
    }
    String others = conf.get(EXTENSIONS, "");
    if (!others.contains(RapidsModule.EXTENSION)) {
      conf.set(EXTENSIONS, RapidsModule.EXTENSION + (others.isBlank() ? "" : "," + others));
    }
    new LogOnce().inform(RapidsPlugin.class, "keeps RAPIDS' exchanges on the GPU");
  }

  private static void checkSettings(SparkConf conf, FaroConf faro) throws RapidsUnfitException {
    // The module would then link to the job's copy of Faro's classes, and not to the manager's.
    for (String side : new String[] {"driver", "executor"}) {
      String key = "spark." + side + ".userClassPathFirst";
      if (conf.getBoolean(key, false)) {
        throw new RapidsUnfitException(key + " is set; unset it");
      }
    }
    if (faro.oldFetchProtocol()) {
      throw new RapidsUnfitException("spark.shuffle.useOldFetchProtocol is set; unset it");
    }
  }

  private static void leaveToHost(String causeAndCure) {
    Counter.FALLBACK_RAPIDS.add(1);
    new LogOnce()
        .warn(
            RapidsPlugin.class,
            "sends RAPIDS' exchanges through host memory, because " + causeAndCure + ".");
  }

  /** RAPIDS ends an executor whose plugin throws, so a failure here is only logged. */
  private static void startOnExecutor(SparkConf conf) {
    if (!conf.get(EXTENSIONS, "").contains(RapidsModule.EXTENSION)) {
      return;
    }
    try {
      RapidsModule module = RapidsModule.find();
      module.load();
      module.gpuOrdinal().ifPresent(AssignedGpu::choose);
    } catch (RapidsUnfitException | RuntimeException e) {
      new LogOnce()
          .warn(
              RapidsPlugin.class,
              ("cannot load its RAPIDS module on this executor (%s), where RAPIDS' tasks will"
                      + " fail; give the driver and the executors the same jars.")
                  .formatted(e.getMessage()));
    }
  }
}
