package dev.faro.shuffle.cli;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Starts {@code advise} in a second JVM, which has Spark's jars on its class path. */
final class AdviseLauncher {
  /** Given by name, because it does not load without Spark. */
  private static final String ADVISOR = "dev.faro.shuffle.advisor.Advisor";

  private static final String QUIET_LOG =
      "-Dlog4j2.configurationFile=classpath:dev/faro/shuffle/advisor/log4j2.properties";

  private AdviseLauncher() {}

  /** Returns the exit status. */
  static int run(List<String> arguments) throws IOException {
    for (String word : arguments) {
      if (word.startsWith("-") && !word.equals("--json")) {
        throw Main.unknownOption(word);
      }
    }
    if (arguments.stream().allMatch(word -> word.equals("--json") || word.isEmpty())) {
      throw new IllegalArgumentException("advise needs an event log, or a folder of them");
    }
    ProcessBuilder builder = Main.childJvm(classPath(System.getenv()), ADVISOR, arguments);
    builder.command().add(1, QUIET_LOG);
    // Spark's settings would otherwise look up this host's name, which can take long.
    builder.environment().putIfAbsent("SPARK_LOCAL_HOSTNAME", "localhost");
    Process advisor = builder.inheritIO().start();
    Runtime.getRuntime().addShutdownHook(new Thread(advisor::destroy));
    return advisor.onExit().join().exitValue();
  }

  private static String classPath(Map<String, String> environment) {
    String home = environment.getOrDefault("SPARK_HOME", "");
    String[] core = new File(home, "jars").list((folder, name) -> name.startsWith("spark-core_"));
    if (home.isEmpty() || core == null || core.length == 0) {
      throw new IllegalArgumentException(
          (home.isEmpty()
                  ? "SPARK_HOME is not set"
                  : "SPARK_HOME is " + home + ", which has no jars/spark-core_*.jar")
              + "; advise reads logs with Spark's jars, so set it to a Spark from 3.5 to 4.3, or to"
              + " the folder of pip's pyspark");
    }
    List<String> entries = new ArrayList<>();
    entries.add(System.getProperty("java.class.path"));
    entries.add(new File(home, "jars/*").getPath());
    Stream.of("HADOOP_CONF_DIR", "SPARK_DIST_CLASSPATH")
        .map(name -> environment.getOrDefault(name, ""))
        .filter(entry -> !entry.isEmpty())
        .forEach(entries::add);
    return String.join(File.pathSeparator, entries);
  }
}
