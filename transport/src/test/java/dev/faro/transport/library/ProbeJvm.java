package dev.faro.transport.library;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs {@link LoadProbe}. A JVM loads UCX only once, so each case needs its own. */
final class ProbeJvm {
  record Report(List<String> lines, String errors) {
    List<String> all(String key) {
      return lines.stream()
          .filter(line -> line.startsWith(key + "="))
          .map(line -> line.substring(key.length() + 1))
          .toList();
    }

    String one(String key) {
      assertThat(all(key)).as("%s in %s", key, this).hasSize(1);
      return all(key).get(0);
    }
  }

  private final Path directory;
  private final List<String> options = new ArrayList<>();
  private final Map<String, String> environment = new HashMap<>(Map.of("UCX_NET_DEVICES", "lo"));

  ProbeJvm(Path directory) {
    this.directory = directory;
  }

  Path scratch() {
    return directory.resolve("scratch");
  }

  ProbeJvm property(String name, Object value) {
    options.add("-D" + name + "=" + value);
    return this;
  }

  ProbeJvm variable(String name, Object value) {
    environment.put(name, value.toString());
    return this;
  }

  Report load(LibraryChoice choice) throws IOException, InterruptedException {
    return run(List.of(choice.name(), scratch().toString()));
  }

  Report loadOn(FakeHost host, LibraryChoice choice) throws IOException, InterruptedException {
    return run(List.of(choice.name(), scratch().toString(), host.root().toString()));
  }

  private Report run(List<String> arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(options);
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.add(LoadProbe.class.getName());
    command.addAll(arguments);

    Path output = Files.createTempFile(directory, "probe", ".out");
    Path errors = Files.createTempFile(directory, "probe", ".err");
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("UCX_"));
    builder.environment().remove("LD_LIBRARY_PATH");
    builder.environment().putAll(environment);
    Process process =
        builder.redirectOutput(output.toFile()).redirectError(errors.toFile()).start();
    try {
      assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("the probe ended").isTrue();
    } finally {
      process.destroyForcibly();
    }
    Report report = new Report(Files.readAllLines(output), Files.readString(errors));
    assertThat(process.exitValue()).as("exit status of %s", report).isZero();
    return report;
  }
}
