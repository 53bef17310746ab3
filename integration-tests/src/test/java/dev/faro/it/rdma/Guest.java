package dev.faro.it.rdma;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Suite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.FileUtils;

/** The emulated machine of {@code guest.sh}. */
final class Guest {
  /** The one folder that the guest shares with this machine, as the guest sees it. */
  static final Path OUT = Path.of("/run/out");

  private static final int TIMEOUT_MINUTES = 40;

  private Guest() {}

  /** Runs a class of the tests in a new guest, and returns the folder that was {@link #OUT}. */
  static Path run(Class<?> main) throws IOException, InterruptedException {
    Path out = Files.createDirectories(Suite.newLogFolder("rdma"));
    Path scripts = out.resolve("scripts");
    install("boot.sh", scripts.resolve("boot.sh"));
    install("executor.sh", scripts.resolve("bin/java"));
    install("guest.sh", scripts.resolve("guest.sh"));
    List<String> command = new ArrayList<>();
    command.add(scripts.resolve("guest.sh").toString());
    command.add(Suite.path("faro.target").resolve("guest-kernel").toString());
    command.add(out.toString());
    command.addAll(javaCommand(main));

    Process qemu =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(out.resolve("qemu.log").toFile())
            .start();
    try {
      assertThat(qemu.waitFor(TIMEOUT_MINUTES, MINUTES)).as("ends in time; see %s", out).isTrue();
    } finally {
      qemu.destroyForcibly();
    }
    assertThat(qemu.exitValue())
        .as(
            "the guest needs Debian's qemu-system-x86, busybox-static, kmod and iproute2: %s",
            Files.readString(out.resolve("qemu.log")))
        .isZero();
    return out;
  }

  private static List<String> javaCommand(Class<?> main) {
    List<String> words = new ArrayList<>();
    // The processor is emulated, so every JVM does the least that it can to start.
    words.add("env");
    words.add(
        "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=256m"
            + " -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
            + " -Djava.io.tmpdir=/run/tmp");
    words.add(System.getProperty("java.home") + "/bin/java");
    System.getProperties().stringPropertyNames().stream()
        .filter(name -> name.matches("(faro|ucx|spark\\.home)\\..*"))
        .forEach(name -> words.add("-D" + name + "=" + System.getProperty(name)));
    // The long suite has the deadlines that this machine needs.
    words.addAll(List.of("-Dfaro.long=true", "-Dfaro.logs=/run/tmp/logs"));
    words.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    return words;
  }

  private static void install(String script, Path place) throws IOException {
    FileUtils.copyURLToFile(Guest.class.getResource(script), place.toFile());
    Files.setPosixFilePermissions(place, PosixFilePermissions.fromString("rwx------"));
  }
}
