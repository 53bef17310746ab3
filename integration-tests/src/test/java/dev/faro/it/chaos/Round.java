package dev.faro.it.chaos;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.it.harness.Await;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Hosts;
import dev.faro.it.harness.Job;
import dev.faro.it.harness.Shell;
import java.io.Serializable;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaFutureAction;

/** One job under a few faults, all drawn from a seed. It runs in the driver. */
record Round(RandomJob job, long seed, List<Fault> menu, boolean guardOff)
    implements Job<Round.Outcome> {
  private static final long HANG_SECONDS = 150;

  enum Fault {
    KILL,
    SUSPEND,
    CUT,
    CANCEL,
    FLIP
  }

  record Outcome(Digest digest, List<Fault> faults) implements Serializable {}

  @Override
  public Outcome run(Driver driver) throws Exception {
    Random random = new Random(seed);
    Gate gate = new Gate(Files.createTempDirectory("gate").toFile());
    JavaFutureAction<List<Digest>> running = job.start(driver, gate);
    JavaFutureAction<List<Digest>> first = running;
    Await.until(
        "a reducer is in mid-fetch",
        Duration.ofSeconds(HANG_SECONDS),
        gate::waiting,
        at -> !at.isEmpty() || first.isDone());
    // Lets the second executor arrive too.
    Thread.sleep(200);
    List<Fault> faults =
        Stream.generate(() -> menu.get(random.nextInt(menu.size())))
            .limit(random.nextInt(1, 5))
            .sorted(Comparator.reverseOrder())
            .toList();
    List<Fault> struck = new ArrayList<>();
    List<Runnable> cures = new ArrayList<>();
    for (Fault fault : faults) {
      List<Map.Entry<String, Long>> candidates = List.copyOf(gate.waiting().entrySet());
      if (!candidates.isEmpty() && (fault == Fault.FLIP || !struck.contains(fault))) {
        Map.Entry<String, Long> victim = candidates.get(random.nextInt(2) % candidates.size());
        boolean hit =
            switch (fault) {
              case FLIP ->
                  gate.flip(
                      victim.getKey(),
                      random.nextLong(Long.MAX_VALUE),
                      guardOff,
                      Collections.max(driver.shuffleIds()));
              case CANCEL, KILL -> true;
              case SUSPEND ->
                  Shell.signal("STOP", victim.getValue())
                      && cures.add(() -> Shell.signal("CONT", victim.getValue()));
              case CUT -> {
                Hosts.setLink(victim.getKey(), false);
                yield cures.add(() -> Hosts.setLink(victim.getKey(), true));
              }
            };
        if (hit) {
          struck.add(fault);
        }
      }
    }
    List<Long> pids = List.copyOf(gate.waiting().values());
    gate.open();
    // These two faults are injected while the readers are moving again.
    Thread.sleep(random.nextInt(20));
    if (struck.contains(Fault.KILL)
        && !Shell.signal("KILL", pids.get(random.nextInt(2) % pids.size()))) {
      struck.remove(Fault.KILL);
    }
    if (struck.contains(Fault.CANCEL)) {
      if (running.cancel(true)) {
        running = job.start(driver, null);
      } else {
        struck.remove(Fault.CANCEL);
      }
    }
    if (!cures.isEmpty()) {
      // Mostly within UCX's share of the timeout, sometimes past it, and rarely past all of it.
      int dice = random.nextInt(20);
      Thread.sleep(dice == 0 ? 13_000 : dice < 6 ? 4_500 : random.nextInt(1_000));
      cures.forEach(Runnable::run);
    }
    Digest digest = Digest.sum(running.get(HANG_SECONDS, SECONDS));
    driver.dropShuffles();
    return new Outcome(digest, struck);
  }
}
