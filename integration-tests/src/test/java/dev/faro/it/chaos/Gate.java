package dev.faro.it.chaos;

import dev.faro.it.harness.Await;
import dev.faro.it.harness.Damage;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;

/**
 * Holds reducers in mid-fetch until the driver has injected its faults, through files in one
 * folder. Commands to corrupt stored output travel the same way, since only an executor can carry
 * them out.
 */
record Gate(File folder) implements Serializable {
  /** In a task. */
  void pass() throws IOException, ReflectiveOperationException {
    String executor = SparkEnv.get().executorId();
    Files.writeString(
        folder.toPath().resolve("at-" + executor + "-" + ProcessHandle.current().pid()), "");
    while (!new File(folder, "open").exists() && !TaskContext.get().isInterrupted()) {
      for (File order :
          folder.listFiles((dir, name) -> name.startsWith("flip_" + executor + "_"))) {
        String[] words = order.getName().split("_", -1);
        long seed = Long.parseLong(words[2]);
        boolean fixChecksum = Boolean.parseBoolean(words[3]);
        List<Integer> shuffles = List.of(Integer.parseInt(words[4]));
        boolean done =
            (seed % 2 == 0 && !fixChecksum && Damage.onDisk(seed))
                || Damage.inMemory(shuffles, seed, fixChecksum)
                || Damage.onDisk(seed);
        Files.move(
            order.toPath(), order.toPath().resolveSibling((done ? "flipped" : "missed") + seed));
      }
      LockSupport.parkNanos(5_000_000);
    }
  }

  /** Returns the process of each executor that has a reducer at the gate, by executor id. */
  Map<String, Long> waiting() {
    Map<String, Long> pids = new TreeMap<>();
    for (String name : folder.list((dir, each) -> each.startsWith("at-"))) {
      String[] words = name.split("-", -1);
      pids.put(words[1], Long.parseLong(words[2]));
    }
    return pids;
  }

  /** Has an executor at the gate flip a bit, and returns whether it had anything stored. */
  boolean flip(String executor, long seed, boolean fixChecksum, int shuffleId) throws IOException {
    Files.createFile(
        new File(folder, "flip_" + executor + "_" + seed + "_" + fixChecksum + "_" + shuffleId)
            .toPath());
    Await.until(
        "the bit is flipped",
        () ->
            new File(folder, "flipped" + seed).exists()
                || new File(folder, "missed" + seed).exists(),
        done -> done);
    return new File(folder, "flipped" + seed).exists();
  }

  void open() throws IOException {
    Files.writeString(new File(folder, "open").toPath(), "");
  }
}
