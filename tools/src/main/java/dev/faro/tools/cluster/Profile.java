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
 * @param stacks its collapsed form: frames from the root down with semicolons between, and a count
 */
public record Profile(List<String> stacks) implements Serializable {
  /** What a sample is put down to. */
  enum Part {
    /** Its own code, with the copies, codecs, system calls and UCX under that. */
    FARO("Faro"),
    SERIALIZER("serializer"),
    SPARK("Spark and the job"),
    JVM("compiler and collector");

    private final String label;

    Part(String label) {
      this.label = label;
    }

    static Part of(String stack) {
      if (!stack.contains("java/lang/Thread.run")) {
        return JVM;
      }
      List<String> frames = List.of(stack.split(";"));
      // From the top down, since a writer pulls its records through the job's own code.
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

  /** {@code library} is the path of {@code libasyncProfiler.so}, the same on every host. */
  public static Profile of(SparkSession spark, String library, Job<?> job) throws IOException {
    Executors.onEach(spark, unused -> tell(library, "start,event=itimer,interval=2ms"));
    job.run(spark);
    List<String> stacks = new ArrayList<>();
    Executors.onEach(spark, unused -> stop(library)).values().forEach(stacks::addAll);
    return new Profile(stacks);
  }

  private static List<String> stop(String library) throws IOException {
    Path file = Files.createTempFile("faro-profile-", ".txt");
    try {
      // Unlike stop, dump gives the same again if an executor is asked twice.
      tell(library, "stop");
      tell(library, "dump,collapsed,file=" + file);
      return Files.readAllLines(file);
    } finally {
      Files.delete(file);
    }
  }

  private static String tell(String library, String command) {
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

  /** Returns each part's share of the samples, in words. */
  public String shares() {
    Map<Part, Long> samples = new EnumMap<>(Part.class);
    for (String line : stacks) {
      int space = line.lastIndexOf(' ');
      samples.merge(
          Part.of(line.substring(0, space)), Long.parseLong(line.substring(space + 1)), Long::sum);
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
