package dev.faro.it;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.it.JCudaProbe.Job;
import dev.faro.it.harness.Jars;
import dev.faro.it.harness.Jdk;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.SmallDisk;
import dev.faro.it.harness.Suite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The jar loads JCuda's real JNI library, over a CUDA driver that the test compiles. */
class JCudaIT {
  private static final String WORKS = "GPU 0 (Fake) 42";
  private static final String LIBRARY = "libJCudaDriver-12.6.0-linux-x86_64.so";

  @TempDir static Path driver;

  @TempDir Path root;
  private Path first;
  private Path second;
  private Path temporary;
  private List<Path> jars = List.of(Suite.path("faro.jar"));
  private List<String> launcher = List.of();
  private Path libraryPath = driver;

  private record Report(List<String> lines) {
    List<String> all(String key) {
      return lines.stream()
          .filter(line -> line.startsWith(key + "="))
          .map(line -> line.substring(key.length() + 1))
          .toList();
    }
  }

  @BeforeAll
  static void compileDriver() throws IOException {
    assumeTrue(Shell.attempt("cc", "--version"), "there is no C compiler");
    String source = Jars.testClasses().resolve("dev/faro/it/fake-cuda.c").toString();
    Shell.complete(
        new ProcessBuilder("cc", "-shared", "-fPIC", "-o", driver + "/libcuda.so.1", source),
        driver.resolve("cc.log"));
  }

  @BeforeEach
  void makeDirectories() throws IOException {
    first = Files.createDirectory(root.resolve("first")).toRealPath();
    second = Files.createDirectory(root.resolve("second")).toRealPath();
    temporary = Files.createDirectory(root.resolve("tmp")).toRealPath();
  }

  @Test
  void loadsFromAPrivateDirectoryAndLeavesNothing() throws IOException {
    Path stale = Files.writeString(temporary.resolve(LIBRARY), "cut short");

    Report report = probe(Job.NONE);

    assertThat(report.all("gpu")).containsExactly(WORKS);
    assertThat(report.all("mapped")).singleElement(STRING).startsWith(first + "/faro-jcuda-");
    assertThat(first).isEmptyDirectory();
    assertThat(stale).hasContent("cut short");
  }

  @Test
  void aJobMayUseTheDriverApiBeforeFaroDoes() throws IOException {
    Report report = probe(Job.USES_DRIVER_API_FIRST);

    assertThat(report.all("job")).containsExactly("0");
    assertThat(report.all("gpu")).containsExactly(WORKS);
    assertThat(report.all("mapped")).singleElement(STRING).startsWith(temporary + "/faro-jcuda-");
  }

  @Test
  void otherJCudaLibrariesLoadAsTheyDoWithoutFaro() throws IOException {
    jars = List.of(Suite.path("faro.jar"), Jars.named("jcuda-12"), Jars.named("jcuda-natives"));

    Report report = probe(Job.USES_RUNTIME_API);

    assertThat(report.all("gpu")).containsExactly(WORKS);
    assertThat(report.all("job")).hasSize(1);
    assertThat(report.all("mapped"))
        .contains(temporary + "/" + LIBRARY.replace("Driver", "Runtime"));
  }

  @Test
  void aJobsOwnJCudaMayComeFirstAndNeverLoadsAPartialFile() throws IOException {
    jars = List.of(Jars.named("jcuda-12"), Jars.named("jcuda-natives"), Suite.path("faro.jar"));
    Path file = Files.writeString(temporary.resolve(LIBRARY), "cut short");

    Report report = probe(Job.NONE);

    assertThat(report.all("gpu")).containsExactly(WORKS);
    assertThat(report.all("mapped")).containsExactly(file.toString());
    assertThat(temporary.toFile().list()).containsExactly(LIBRARY);
  }

  @Test
  void aJobsOwnJCudaNeedsRoomInTheTemporaryDirectory() throws IOException {
    jars = List.of(Jars.named("jcuda-12"), Jars.named("jcuda-natives"), Suite.path("faro.jar"));
    launcher = SmallDisk.at(temporary, "size=512k");

    assertThat(probe(Job.NONE).all("failure"))
        .singleElement(STRING)
        .contains("java.io.tmpdir", "No space left", "put Faro's jar first");
  }

  @Test
  void eachClassLoaderWithACopyOfTheJarGetsItsOwnLibrary() throws IOException {
    Report report = probe(Job.HAS_SECOND_COPY_OF_FARO);

    assertThat(report.all("gpu")).containsExactly(WORKS, WORKS);
    assertThat(report.all("mapped")).hasSize(2);
  }

  @ParameterizedTest
  @EnumSource(names = {"NONE", "USES_DRIVER_API_FIRST"})
  void aMissingDriverIsNamed(Job job) throws IOException {
    assumeFalse(Machine.hasGpu(), "this machine has a GPU");
    libraryPath = second;

    assertThat(probe(job).all("failure"))
        .containsExactly("no NVIDIA driver is installed (libcuda.so.1 does not load)");
  }

  @ParameterizedTest
  @CsvSource({"size=512k", "noexec"})
  void anUnusableDirectoryGivesWayToTheNext(String mountOptions) throws IOException {
    launcher = SmallDisk.at(first, mountOptions);

    Report report = probe(Job.NONE);

    assertThat(report.all("gpu")).containsExactly(WORKS);
    assertThat(report.all("mapped")).singleElement(STRING).startsWith(second + "/");
  }

  @Test
  void whenNoDirectoryHasRoomTheMessageSaysSo() throws IOException {
    launcher =
        Stream.of(first, second, temporary)
            .flatMap(directory -> SmallDisk.at(directory, "size=512k").stream())
            .toList();

    assertThat(probe(Job.NONE).all("failure"))
        .singleElement(STRING)
        .contains(first + " (No space left", second + " (No space left", temporary + " (No space");
  }

  /** Runs the probe, and fails if it saw any system property change. */
  private Report probe(Job job) throws IOException {
    String classPath =
        Stream.concat(jars.stream(), Stream.of(Jars.testClasses()))
            .map(Path::toString)
            .collect(joining(":"));
    List<String> command = new ArrayList<>(launcher);
    command.addAll(List.of(Jdk.current().home() + "/bin/java", "-Djava.io.tmpdir=" + temporary));
    command.addAll(List.of("-cp", classPath, JCudaProbe.class.getName(), job.name()));
    command.addAll(List.of(first.toString(), second.toString()));
    ProcessBuilder builder = new ProcessBuilder(command).directory(root.toFile());
    builder.environment().put("LD_LIBRARY_PATH", libraryPath.toString());
    Path log = root.resolve("probe.log");
    Shell.complete(builder, log);

    Report report = new Report(Files.readAllLines(log));
    System.out.println(report);
    assertThat(report.all("changed")).as("system properties that changed").isEmpty();
    return report;
  }
}
