package dev.faro.transport.library;

import static dev.faro.transport.library.LibraryChoice.AUTO;
import static dev.faro.transport.library.LibraryChoice.BUNDLED;
import static dev.faro.transport.library.LibraryChoice.SYSTEM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.transport.library.ProbeJvm.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UcxLoaderTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({"Mac OS X, x86_64", "Linux, aarch64"})
  void rejectsOtherPlatforms(String os, String architecture) {
    var host = new Host(os, architecture, directory, List.of());
    assertThatThrownBy(
            () -> new UcxLoader(host, Bundle.onClassPath()).load(AUTO, List.of(directory), false))
        .isInstanceOf(UcxUnavailableException.class)
        .hasMessageContainingAll(os + " " + architecture, "Linux x86-64");
    assertThat(directory).isEmptyDirectory();
  }

  @Nested
  class WithABundle {
    private ProbeJvm jvm;
    private FakeHost machine;

    @BeforeEach
    void needsTheBundle() {
      boolean usable = Bundle.onClassPath().isPresent() && Host.current().isLinuxOnX86();
      if (Boolean.getBoolean("ucx.required")) {
        assertThat(usable).as("UCX is bundled, as ucx.required asks").isTrue();
      }
      assumeTrue(usable, "this build bundled no UCX for this platform");
      jvm = new ProbeJvm(directory);
      machine = new FakeHost(directory.resolve("machine"));
    }

    @Test
    void loadsOnce() throws Exception {
      List<UcxLibrary> libraries = atOnce(4, () -> UcxLibrary.load(AUTO, List.of(), false));

      UcxLibrary library = UcxLibrary.load(SYSTEM, List.of(directory), false);
      assertThat(libraries).containsOnly(library);
      assertThat(library.version())
          .isEqualTo(
              library
                  .ucp()
                  .getFunction("ucp_get_version_string")
                  .invokeString(new Object[0], false));
      assertThat(library.atLeast(1, 13)).isTrue();
      assertThat(library.atLeast(0, 99)).isTrue();
      assertThat(library.atLeast(1, 99)).isFalse();
    }

    @Test
    void concurrentJvmsLeaveNoFiles() throws Exception {
      for (Report report : atOnce(3, () -> jvm.load(BUNDLED))) {
        assertThat(report.one("origin")).isEqualTo("bundled");
        assertThat(report.all("mapped")).anyMatch(file -> file.endsWith("/libuct_cma.so.0"));
        assertThat(report.errors()).doesNotContain("UCX");
        assertThat(report.lines()).allMatch(line -> line.matches("\\w+=.*"));
      }
      assertThat(jvm.scratch()).isEmptyDirectory();
    }

    @Test
    void unpacksOnlyUsableModules() throws Exception {
      assertThat(jvm.loadOn(machine, AUTO).all("unpacked"))
          .contains("libucp.so.0")
          .doesNotContain("libuct_cuda.so.0", "libuct_ib.so.0", "libibverbs.so.1");
      assertThat(jvm.loadOn(machine.file("dev/nvidiactl", ""), AUTO).all("unpacked"))
          .contains("libuct_cuda.so.0")
          .doesNotContain("libuct_ib.so.0");
    }

    @Test
    void loadsBundledRdmaModules() throws Exception {
      List<String> rdma =
          Bundle.onClassPath().index().stream()
              .filter(line -> line.startsWith("rdma ") || line.startsWith("provider "))
              .map(line -> line.substring(line.lastIndexOf('/') + 1))
              .toList();
      assumeTrue(
          rdma.contains("libibverbs.so.1") || Boolean.getBoolean("ucx.required"),
          "ucx.prefix had no verbs libraries to bundle");

      Report report = jvm.loadOn(machine.activeCard("pretend0", "mlx5_core"), AUTO);

      String scratch = jvm.scratch().toRealPath().toString();
      assertThat(report.all("mapped"))
          .filteredOn(file -> file.startsWith(scratch))
          .map(file -> Path.of(file).getFileName().toString())
          .contains("libuct_ib.so.0", "libuct_ib_mlx5.so.0", "libuct_ib_efa.so.0")
          .contains("libibverbs.so.1", "libmlx5.so.1", "libefa.so.1")
          .containsAll(rdma);
      assertThat(report.errors()).doesNotContain("UCX", "libibverbs");
      assertThat(report.one("rdmaProblem")).contains("pretend0 (mlx5_core)", "TCP");
    }

    @ParameterizedTest
    @CsvSource({"BUNDLED", "SYSTEM"})
    void leavesSignalsAndLibcAlone(LibraryChoice choice) throws Exception {
      // This setting is UCX's default before 1.20.
      jvm.variable("UCX_HANDLE_ERRORS", "bt").variable("LD_LIBRARY_PATH", installUcx());

      Report report = jvm.load(choice);

      assertThat(report.one("ERROR_SIGNALS")).isEmpty();
      assertThat(report.one("DEBUG_SIGNO")).isEqualTo("SIGNAL0");
      assertThat(report.one("caught")).isEqualTo("100");
      assertThat(report.one("libcPatched")).isEqualTo("false");
    }

    @ParameterizedTest
    @CsvSource({"BUNDLED", "SYSTEM"})
    void userVariablesWin(LibraryChoice choice) throws Exception {
      jvm.variable("UCX_DEBUG_SIGNO", "SIGUSR1").variable("LD_LIBRARY_PATH", installUcx());

      Report report = jvm.variable("UCX_MEM_MMAP_HOOK_MODE", "bistro").load(choice);

      assertThat(report.one("DEBUG_SIGNO")).contains("USR1");
      assertThat(report.one("libcPatched")).isEqualTo("true");
    }

    @Test
    void loadsNoSecondCopy() throws Exception {
      Report report = jvm.variable("LD_LIBRARY_PATH", installUcx()).load(BUNDLED);
      assertThat(report.all("mapped")).filteredOn(file -> file.contains("/libucs.")).hasSize(1);
      assertThat(report.all("mapped")).noneMatch(file -> file.contains("/installed/"));
    }

    @Test
    void sharesLoadedUcx() throws Exception {
      jvm.property(LoadProbe.PRELOAD, installUcx().resolve("libucp.so.0"));

      Report report = jvm.load(AUTO);

      assertThat(report.one("origin")).isEqualTo("system");
      assertThat(report.all("mapped")).filteredOn(file -> file.contains("/libucp.")).hasSize(1);
      assertThat(jvm.load(BUNDLED).one("failure")).contains("already loaded", "ucx.library=auto");
    }

    @Test
    void fallsBackToSystem() throws Exception {
      jvm.property(LoadProbe.WITHOUT_BUNDLE, true).variable("LD_LIBRARY_PATH", installUcx());
      assertThat(jvm.loadOn(machine, AUTO).one("origin")).isEqualTo("system");
    }

    @Test
    void fallsBackToBundle() throws Exception {
      machine.systemUcxWithIbModule().activeCard("pretend0", "hfi1");

      Report report = jvm.loadOn(machine, AUTO);

      assertThat(report.one("origin")).isEqualTo("bundled");
      assertThat(report.one("rdmaProblem")).contains("pretend0 (hfi1)");
    }

    @Test
    void reportsBothRemedies() throws Exception {
      jvm.property(LoadProbe.WITHOUT_BUNDLE, true);

      Report report = jvm.loadOn(machine.systemUcxWithIbModule(), AUTO);

      assertThat(report.lines()).hasSize(1);
      assertThat(report.one("failure")).contains("usr/lib64/libucp.so.0", "libucx0", "micromamba");
    }

    /** Copies the bundled libraries, without Faro's ucx.conf, as a package manager would. */
    private Path installUcx() throws IOException {
      Path lib = Files.createDirectories(directory.resolve("installed/lib"));
      for (String name : List.of("libucm.so", "libucs.so", "libuct.so", "libucp.so")) {
        try (var in = Bundle.class.getResourceAsStream("ucx/lib/" + name + ".0")) {
          Files.copy(in, lib.resolve(name + ".0"));
        }
        Files.createSymbolicLink(lib.resolve(name), Path.of(name + ".0"));
      }
      return lib;
    }
  }

  private static <T> List<T> atOnce(int count, Callable<T> task) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(count);
    try {
      List<T> results = new ArrayList<>();
      for (Future<T> result : threads.invokeAll(Collections.nCopies(count, task))) {
        results.add(result.get());
      }
      return results;
    } finally {
      threads.shutdownNow();
    }
  }
}
