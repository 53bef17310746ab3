package dev.faro.shuffle.advisor;

import com.fasterxml.jackson.databind.JsonNode;

/**
 * Spark's metrics of one task, or their sum. Bytes are as the shuffle stored them.
 *
 * @param taskMillis from launch to finish
 * @param rowBytes what SQL exchanges were given, before compression; 0 for other shuffles
 * @param blocks how many were read
 * @param reducers how many tasks read any
 */
record TaskTotals(
    double taskMillis,
    double writeMillis,
    double fetchWaitMillis,
    long writtenBytes,
    long writtenRecords,
    long rowBytes,
    long readBytes,
    long readRecords,
    long blocks,
    long reducers) {
  static final TaskTotals NONE = new TaskTotals(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

  static TaskTotals of(JsonNode taskEnd) {
    JsonNode info = taskEnd.path("Task Info");
    JsonNode write = taskEnd.path("Task Metrics").path("Shuffle Write Metrics");
    JsonNode read = taskEnd.path("Task Metrics").path("Shuffle Read Metrics");
    long written = write.path("Shuffle Bytes Written").asLong();
    // RAPIDS' shuffles keep part of their time in SQL metrics of their own.
    long writeNanos =
        Math.max(
            write.path("Shuffle Write Time").asLong(),
            sqlMetric(info, "RAPIDS shuffle shuffle write time"));
    double waitMillis =
        Math.max(
            read.path("Fetch Wait Time").asDouble(),
            sqlMetric(info, "RAPIDS shuffle shuffle read time") / 1e6);
    long blocks =
        read.path("Local Blocks Fetched").asLong() + read.path("Remote Blocks Fetched").asLong();
    return new TaskTotals(
        Math.max(0, info.path("Finish Time").asDouble() - info.path("Launch Time").asDouble()),
        writeNanos / 1e6,
        waitMillis,
        written,
        write.path("Shuffle Records Written").asLong(),
        written == 0 ? 0 : sqlMetric(info, "data size"),
        read.path("Local Bytes Read").asLong() + read.path("Remote Bytes Read").asLong(),
        read.path("Total Records Read").asLong(),
        blocks,
        blocks > 0 ? 1 : 0);
  }

  private static long sqlMetric(JsonNode taskInfo, String name) {
    long sum = 0;
    for (JsonNode accumulable : taskInfo.path("Accumulables")) {
      if (accumulable.path("Name").asText().equals(name)) {
        sum += Math.max(0, accumulable.path("Update").asLong());
      }
    }
    return sum;
  }

  TaskTotals plus(TaskTotals other) {
    return new TaskTotals(
        taskMillis + other.taskMillis,
        writeMillis + other.writeMillis,
        fetchWaitMillis + other.fetchWaitMillis,
        writtenBytes + other.writtenBytes,
        writtenRecords + other.writtenRecords,
        rowBytes + other.rowBytes,
        readBytes + other.readBytes,
        readRecords + other.readRecords,
        blocks + other.blocks,
        reducers + other.reducers);
  }
}
