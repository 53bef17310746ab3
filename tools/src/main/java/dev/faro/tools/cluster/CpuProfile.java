package dev.faro.tools.cluster;

import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.spark.sql.SparkSession;

/**
 * Where the executors' CPU time went during one job, by async-profiler.
 *
 * @param stacks collapsed stacks: each has its frames from the root, joined by semicolons, and then
 *     a sample count
 */
public record CpuProfile(List<String> stacks) implements Serializable {
  /** The component that a sample is attributed to. */
  enum Component {
    /** Faro's code, and the copies, codecs, system calls and UCX calls that it makes. */
    FARO("Faro"),
    SERIALIZER("serializer"),
    SPARK("Spark and the job"),
    JVM("compiler and collector");

    private final String label;

    Component(String label) {
      this.label = label;
    }

    static Component of(String stack) {
      if (!stack.contains("java/lang/Thread.run")) {
        return JVM;
      }
      List<String> frames = List.of(stack.split(";"));
      // The innermost known frame decides, since Faro's writer calls the job's code for records.
      for (int i = frames.size() - 1; i >= 0; i--) {
        String frame = frames.get(i);
        if (frame.matches("dev/faro/(shuffle|transport|memory)/.*")) {
          return FARO;
        } else if (frame.startsWith("org/apache/spark/serializer/")) {
          return stack.contains("dev/faro/shuffle/") ? SERIALIZER : SPARK;
        } else if (frame.matches("(org/apache/spark/(?!unsafe/)|dev/faro/tools/).*")) {
          return SPARK;
        }
      }
      return SPARK;
    }
  }

  /**
   * Runs a job under the profiler. {@code library} is the path of {@code libasyncProfiler.so}, the
   * same on every host.
   */
  public static CpuProfile of(SparkSession spark, String library, Job<?> job) throws IOException {
    ExecutorProbes.onEach(spark, unused -> sendCommand(library, "start,event=itimer,interval=2ms"));
    job.run(spark);
    List<String> stacks = new ArrayList<>();
    ExecutorProbes.onEach(spark, unused -> stop(library)).values().forEach(stacks::addAll);
    return new CpuProfile(stacks);
  }

  private static List<String> stop(String library) throws IOException {
    Path file = Files.createTempFile("faro-profile-", ".txt");
    try {
      // The probe may run twice on an executor, and only dump gives the same output both times.
      sendCommand(library, "stop");
      sendCommand(library, "dump,collapsed,file=" + file);
      return Files.readAllLines(file);
    } finally {
      Files.delete(file);
    }
  }

  private static String sendCommand(String library, String command) {
    try {
      return (String)
          ManagementFactory.getPlatformMBeanServer()
              .invoke(
                  new ObjectName("com.sun.management:type=DiagnosticCommand"),
                  "jvmtiAgentLoad",
                  new Object[] {new String[] {'"' + library + '"', '"' + command + '"'}},
                  new String[] {String[].class.getName()});
    } catch (JMException e) {
      throw new CommandException("the executors cannot load the profiler " + library, e);
    }
  }

  /** Returns each component's share of the samples, in words. */
  public String shares() {
    Map<Component, Long> samples = new EnumMap<>(Component.class);
    for (String line : stacks) {
      int space = line.lastIndexOf(' ');
      samples.merge(
          Component.of(line.substring(0, space)),
          Long.parseLong(line.substring(space + 1)),
          Long::sum);
    }
    double total = samples.values().stream().mapToLong(Long::longValue).sum();
    if (total == 0) {
      return "no samples; --profile needs async-profiler's libasyncProfiler.so on every host";
    }
    return samples.entrySet().stream()
        .map(
            part ->
                String.format(
                    Locale.ROOT, "%s %.0f%%", part.getKey().label, 100 * part.getValue() / total))
        .collect(Collectors.joining(", "));
  }
}
