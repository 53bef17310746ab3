package dev.faro.shuffle.advisor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Writes event logs with chosen figures. {@code EventLogIT} covers the logs that Spark writes. */
final class FakeLog {
  static final long MIB = 1 << 20;

  private final String name;
  private final Map<String, String> settings = new HashMap<>();
  private final List<String> jobs = new ArrayList<>();
  private String spark = "4.0.1";
  private String java = "17.0.9 (Debian)";
  private int stages;
  private long millis = 1_000_000;

  FakeLog(String name) {
    this.name = name;
  }

  /** Returns an application that spends about half of its time on one shuffle. */
  static FakeLog shuffling(String name) {
    return new FakeLog(name).stage(1, 4_000, 64 * MIB);
  }

  FakeLog set(String key, String value) {
    settings.put(key, value);
    return this;
  }

  FakeLog on(String sparkVersion, String javaVersion) {
    spark = sparkVersion;
    java = javaVersion;
    return this;
  }

  /** Adds a job of a query, with one task of ten seconds on each of two executors. */
  FakeLog stage(int query, long writeMillis, long rowBytes) {
    int id = stages++;
    String info = "\"Stage ID\":" + id + ",\"Stage Attempt ID\":0";
    add(
        "JobStart",
        "\"Job ID\":%d,\"Submission Time\":%d,\"Stage"
            + " IDs\":[%1$d],\"Properties\":{\"spark.sql.execution.id\":\"%d\"}",
        id,
        millis,
        query);
    add("StageSubmitted", "\"Stage Info\":{%s}", info);
    millis += 10_000;
    for (int executor = 0; executor < 2; executor++) {
      add(
          "TaskEnd",
          """
          %s,"Task End Reason":{"Reason":"Success"},"Task Info":{"Launch Time":%d,"Finish Time":%d,\
          "Executor ID":"%d","Host":"one","Accumulables":[{"Name":"data size","Update":"%d"}]},\
          "Task Metrics":{"Shuffle Write Metrics":{"Shuffle Bytes Written":%d,\
          "Shuffle Write Time":%d}}\
          """,
          info,
          millis - 10_000,
          millis,
          executor,
          rowBytes,
          rowBytes / 3,
          writeMillis * 1_000_000);
    }
    add("StageCompleted", "\"Stage Info\":{%s,\"Completion Time\":%d}", info, millis);
    add("JobEnd", "\"Job ID\":%d,\"Completion Time\":%d", id, millis);
    return this;
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void add(String type, String fields, Object... values) {
    jobs.add(event(type, fields.formatted(values)));
  }

  private static String event(String type, String fields) {
    return "{\"Event\":\"SparkListener" + type + "\"," + fields + "}";
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    lines.add(event("LogStart", "\"Spark Version\":" + json(spark)));
    lines.add(
        event(
            "EnvironmentUpdate",
            "\"JVM Information\":{\"Java Version\":%s},\"Spark Properties\":%s"
                .formatted(json(java), json(settings))));
    lines.add(event("ApplicationStart", "\"App Name\":" + json(name) + ",\"App ID\":\"app-1\""));
    lines.addAll(jobs);
    lines.add(event("ApplicationEnd", "\"Timestamp\":" + millis));
    return lines;
  }

  String text() {
    return String.join("\n", lines()) + "\n";
  }

  Path writeTo(Path file) throws IOException {
    return Files.writeString(file, text());
  }

  Assessment assessIn(Path folder) throws IOException {
    return rank(writeTo(folder.resolve("log"))).applications().get(0);
  }

  static Ranking rank(Path... places) {
    return new Advisor(line -> {}, Duration.ofDays(1))
        .rank(Stream.of(places).map(Path::toString).toList(), "/opt/faro.jar");
  }

  private static String json(Object value) {
    return EventParser.JSON.valueToTree(value).toString();
  }
}
