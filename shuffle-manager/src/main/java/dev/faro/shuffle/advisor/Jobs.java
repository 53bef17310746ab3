package dev.faro.shuffle.advisor;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Sums an application's jobs and tasks. It keeps only the jobs that are running. */
final class Jobs {
  private final PoolNeed poolNeed = new PoolNeed();
  private final Map<Integer, Job> running = new HashMap<>();
  private final Map<Integer, Job> byStage = new HashMap<>();
  private String firstHost = "";
  private boolean acrossHosts;
  private boolean compressed = true;
  private boolean kryo;
  private long nowMillis;
  private long busySinceMillis;
  private long busyMillis;
  private double taskMillis;
  private double shuffleMillis;
  private double savedMillis;
  private double summedJobMillis;
  private double savedJobMillis;

  private static final class Job {
    final List<Integer> stages = new ArrayList<>();
    final long startMillis;
    final boolean sql;
    final String query;
    TaskTotals tasks = TaskTotals.NONE;

    Job(int id, long startMillis, String sqlExecution) {
      this.startMillis = startMillis;
      this.sql = !sqlExecution.isEmpty();
      // Adaptive execution makes a job of each stage of a query.
      this.query = sql ? "query " + sqlExecution : "job " + id;
    }
  }

  /**
   * @param jobMillis the time in which any job was running
   * @param savedJobMillis how much of that Faro would save
   * @param poolBytes the most output of one query on one executor
   */
  record Totals(
      long jobMillis,
      double savedJobMillis,
      double taskMillis,
      double shuffleMillis,
      double savedTaskMillis,
      long poolBytes) {}

  void jobStarts(JsonNode event) {
    int id = event.path("Job ID").asInt();
    long start = advanceTo(event.path("Submission Time"));
    Job job = new Job(id, start, event.path("Properties").path("spark.sql.execution.id").asText());
    if (running.isEmpty()) {
      busySinceMillis = start;
    }
    running.put(id, job);
    for (JsonNode stage : event.path("Stage IDs")) {
      // A stage that jobs share counts for the first of them.
      if (byStage.putIfAbsent(stage.asInt(), job) == null) {
        job.stages.add(stage.asInt());
      }
    }
  }

  void configure(Environment environment) {
    compressed = environment.compressesShuffles();
    kryo = environment.usesKryo();
  }

  void taskEnds(JsonNode event) {
    Job job = byStage.get(event.path("Stage ID").asInt());
    if (job == null) {
      // It lost to a speculative copy, or its job has failed.
      return;
    }
    JsonNode info = event.path("Task Info");
    advanceTo(info.path("Finish Time"));
    String host = info.path("Host").asText();
    firstHost = firstHost.isEmpty() ? host : firstHost;
    acrossHosts |= !host.equals(firstHost);
    TaskTotals task = TaskTotals.of(event);
    job.tasks = job.tasks.plus(task);
    if (event.path("Task End Reason").path("Reason").asText().equals("Success")) {
      poolNeed.add(job.query, info.path("Executor ID").asText(), task, compressed);
    }
  }

  void jobEnds(JsonNode event) {
    end(event.path("Job ID").asInt(), advanceTo(event.path("Completion Time")));
  }

  private void end(int id, long endMillis) {
    Job job = running.remove(id);
    if (job == null) {
      return;
    }
    job.stages.forEach(byStage::remove);
    if (running.isEmpty()) {
      busyMillis += Math.max(0, endMillis - busySinceMillis);
    }
    CostModel.Estimate estimate = CostModel.of(job.tasks, acrossHosts, job.sql, kryo);
    long millis = Math.max(0, endMillis - job.startMillis);
    taskMillis += job.tasks.taskMillis();
    shuffleMillis += estimate.shuffleMillis();
    savedMillis += estimate.savedMillis();
    summedJobMillis += millis;
    savedJobMillis += millis * estimate.savedMillis() / Math.max(1, job.tasks.taskMillis());
  }

  /** Ends what is still running at the time of the latest event. */
  Totals finish() {
    List.copyOf(running.keySet()).forEach(id -> end(id, nowMillis));
    // Jobs overlap, so their sum gives only the share that is saved.
    double saved = busyMillis * savedJobMillis / Math.max(1, summedJobMillis);
    return new Totals(
        busyMillis, saved, taskMillis, shuffleMillis, savedMillis, poolNeed.peakBytes());
  }

  private long advanceTo(JsonNode time) {
    long millis = time.asLong(nowMillis);
    nowMillis = Math.max(nowMillis, millis);
    return millis;
  }
}
