package dev.faro.shuffle.surface;

import static dev.faro.shuffle.surface.PublicSurfaceTest.CHECKOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.shuffle.cli.Main;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The commands' options and exit statuses, from running them and from their parsers' source. */
final class CommandSurface {
  private static final Path CLI = Path.of("src/main/java/dev/faro/shuffle/cli");
  private static final Path TOOLS = CHECKOUT.resolve("tools/src/main/java/dev/faro/tools");

  private static final Pattern USAGE = Pattern.compile("(?m)faro-shuffle\\.jar ([\\w-]+.*)$");
  private static final Pattern IN_HELP = Pattern.compile("(?m)(?:^  |\\[)(--[a-z-]+)( [A-Z=]+)?");
  private static final Pattern IN_PARSER = Pattern.compile("\"(--[a-z-]+)\"");
  private static final Pattern STATUSES = Pattern.compile("(?i)exit status(?: is|:) (.*)\\.");

  private static final Pattern VERSION = Pattern.compile("<version>(.*)</version>");

  private record Outcome(int status, String output) {}

  private CommandSurface() {}

  static List<String> lines() throws IOException {
    List<String> lines = new ArrayList<>();
    Outcome help = runJar("--help");
    matches(USAGE, help.output).forEach(usage -> lines.add("command faro " + usage.group(1)));
    lines.addAll(describe("faro", help, CLI.resolve("Main.java"), CLI.resolve("PerfOptions.java")));
    lines.add("exit faro with an unknown command: " + runJar("unknown").status);
    lines.add("exit faro doctor with an unknown option: " + runJar("doctor", "--unknown").status);
    String pom = Files.readString(CHECKOUT.resolve("pom.xml"));
    assertThat(runJar("--version").output)
        .isEqualTo("Faro " + matches(VERSION, pom).get(0).group(1) + "\n");
    lines.add("exit faro advise with no log: " + runJar("advise").status);
    Outcome doctor = runJar("doctor");
    assertThat(doctor.output).as("a crash has the same status").contains("PROBLEM");
    lines.add("exit faro doctor with a problem: " + doctor.status);
    lines.add("exit faro perf with an unknown option: " + runJar("perf", "--unknown").status);

    Map<String, String> parsers =
        Map.of(
            "bin/demo", "demo/DemoOptions.java",
            "bin/bench", "bench/BenchOptions.java",
            "bin/gpu-example", "gpu/GpuExample.java");
    try (Stream<Path> files = Files.list(CHECKOUT.resolve("bin"))) {
      for (Path script : files.filter(file -> !file.endsWith("launch.sh")).sorted().toList()) {
        String name = CHECKOUT.relativize(script).toString();
        lines.add("command " + name);
        if (parsers.containsKey(name)) {
          lines.addAll(describeScript(name, TOOLS.resolve(parsers.get(name))));
        }
      }
    }
    return lines;
  }

  private static List<String> describeScript(String name, Path parser) throws IOException {
    String script = CHECKOUT.resolve(name).toString();
    Outcome help = run(new ProcessBuilder(script, "--help"));
    List<String> lines = describe(name, help, parser, TOOLS.resolve("cluster/ClusterSpec.java"));
    int status = run(new ProcessBuilder(script, "--unknown")).status;
    lines.add("exit " + name + " with an unknown option: " + status);
    return lines;
  }

  /** An option gets a plain line only if the help and a parser both name it. */
  private static List<String> describe(String command, Outcome help, Path... parsers)
      throws IOException {
    Set<String> parsed = new TreeSet<>();
    for (Path parser : parsers) {
      matches(IN_PARSER, Files.readString(parser)).forEach(name -> parsed.add(name.group(1)));
    }
    parsed.removeAll(Set.of("--help", "--version"));
    Set<String> seen = new TreeSet<>(Set.of("--help"));
    List<String> lines = new ArrayList<>();
    for (MatchResult option : matches(IN_HELP, help.output)) {
      if (seen.add(option.group(1))) {
        String value = option.group(2) == null ? "" : option.group(2);
        String fault = parsed.remove(option.group(1)) ? "" : " (only in the help)";
        lines.add("option " + command + " " + option.group(1) + value + fault);
      }
    }
    parsed.forEach(name -> lines.add("option " + command + " " + name + " (not in the help)"));
    matches(STATUSES, help.output).forEach(it -> lines.add("exit " + command + ": " + it.group(1)));
    lines.add("exit " + command + " with --help: " + help.status);
    return lines;
  }

  private static Outcome runJar(String... words) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
    // No UCX loads on such a machine, which is a problem that the doctor finds at once.
    command.addAll(List.of("-Dos.arch=unknown", Main.class.getName()));
    command.addAll(List.of(words));
    return run(new ProcessBuilder(command));
  }

  private static Outcome run(ProcessBuilder command) throws IOException {
    Process process = command.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Outcome(process.onExit().join().exitValue(), output);
  }

  private static List<MatchResult> matches(Pattern pattern, String text) {
    return pattern.matcher(text).results().toList();
  }
}
