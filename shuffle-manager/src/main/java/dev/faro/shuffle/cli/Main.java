package dev.faro.shuffle.cli;

import dev.faro.memory.Problem;
import dev.faro.shuffle.config.Release;
import dev.faro.transport.library.UcxUnavailableException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Exits with 0, with 1 if the command found a fault, or with 2 if it could not run. */
public final class Main {
  private static final String ERROR_PREFIX = "faro: ";

  private static final String USAGE =
      """
      Usage: java -jar faro-shuffle.jar advise [--json] LOG...
             java -jar faro-shuffle.jar doctor [--json]
             java -jar faro-shuffle.jar perf [OPTION]...
             java -jar faro-shuffle.jar classpath
             java -jar faro-shuffle.jar --version

      advise ranks applications by what Faro would save them, and gives the settings for each. A LOG
      is a Spark event log, or a folder of them. It needs SPARK_HOME. An unread file is a problem.

      doctor says what this host has, what Faro will do with it, and how to cure each problem.

      classpath prints the spark.executor.extraClassPath of spark-defaults.conf, with this jar added.

      perf measures gets between two processes, beside a plain copy, and verifies the bytes.

        --from KIND       the server's memory: host (default), device or managed
        --to KIND         the client's memory, likewise
        --sizes LIST      default: 4k,64k,1m,16m,64m
        --gpu N           this process's GPU (default: 0)
        --address HOST    this host's address, whose interface UCX uses (default: 127.0.0.1),
                          or none for no network at all
        --serve           be the server only, until standard input closes, and print a token
        --peer TOKEN      read from that server; give both the same --from and --sizes

      The exit status is 0, or 1 for a problem or wrong bytes, or 2 if the command could not run.
      """;

  private Main() {}

  public static void main(String[] args) {
    List<String> arguments = List.of(args);
    int status = 2;
    try {
      if (arguments.contains("--help") || arguments.contains("-h")) {
        System.out.print(USAGE);
        status = 0;
      } else if (arguments.equals(List.of("--version"))) {
        System.out.println("Faro " + Release.VERSION);
        status = 0;
      } else if (!arguments.isEmpty() && arguments.get(0).equals("advise")) {
        status = AdviseLauncher.run(arguments.subList(1, arguments.size()));
      } else if (!arguments.isEmpty() && arguments.get(0).equals("doctor")) {
        status = doctor(arguments.subList(1, arguments.size()));
      } else if (!arguments.isEmpty() && arguments.get(0).equals("perf")) {
        status = Perf.run(PerfOptions.parse(arguments.subList(1, arguments.size())));
      } else if (arguments.equals(List.of("classpath"))) {
        System.out.println(executorClassPath(note -> System.err.println(ERROR_PREFIX + note)));
        status = 0;
      } else {
        System.err.print(USAGE);
      }
    } catch (IOException | UcxUnavailableException | IllegalArgumentException e) {
      System.err.println(ERROR_PREFIX + e.getMessage());
    }
    System.exit(status);
  }

  private static int doctor(List<String> options) {
    for (String option : options) {
      if (!option.equals("--json")) {
        throw unknownOption(option);
      }
    }
    List<Finding> findings = new ArrayList<>(Doctor.examine(Path.of("/"), new NativeHostProbe()));
    String classPath = SubmitOptions.jar();
    try {
      classPath = executorClassPath(note -> findings.add(Finding.absent("jar", note)));
    } catch (IOException e) {
      findings.add(Finding.problem("jar", Problem.of(e), "set SPARK_CONF_DIR"));
    }
    Diagnosis diagnosis = Diagnosis.of(findings, SubmitOptions.jar(), classPath);
    System.out.print(options.isEmpty() ? diagnosis.toText() : diagnosis.toJson());
    return diagnosis.problems() == 0 ? 0 : 1;
  }

  private static String executorClassPath(Consumer<String> sparkNotFound) throws IOException {
    Optional<Path> defaults = SparkDefaults.find(System.getenv(), Path.of("/"));
    if (defaults.isEmpty()) {
      sparkNotFound.accept(SparkDefaults.NOT_FOUND);
    }
    return SparkDefaults.classPathWith(SubmitOptions.jar(), defaults);
  }

  static IllegalArgumentException unknownOption(String option) {
    return new IllegalArgumentException(
        "unknown option '" + option + "'; --help lists the options");
  }

  /** Prepares a JVM with this one's class path, system properties and heap limit. */
  static ProcessBuilder childJvm(Class<?> mainClass, List<String> arguments) {
    return childJvm(System.getProperty("java.class.path"), mainClass.getName(), arguments);
  }

  static ProcessBuilder childJvm(String classPath, String mainClass, List<String> arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(word -> word.startsWith("-D") || word.startsWith("-Xmx"))
        .forEach(command::add);
    command.addAll(List.of("-cp", classPath, mainClass));
    command.addAll(arguments);
    return new ProcessBuilder(command);
  }
}
