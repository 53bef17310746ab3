package dev.faro.transport.library;

import static java.util.stream.Collectors.joining;

import com.sun.jna.NativeLibrary;
import dev.faro.memory.Jna;
import dev.faro.memory.Problem;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Loads libucp and then jucx into the process.
 *
 * <p>Libraries are matched by soname, so a second UCX would bind to parts of the first. Once one
 * libucp has loaded, no other is tried, even if it proves too old or jucx then fails.
 */
final class UcxLoader {
  /** The oldest 1.x that jucx 1.18.1 has been seen to work on. */
  private static final int OLDEST_MINOR = 13;

  private static final String SHARE_REMEDY =
      "set spark.shuffle.faro.ucx.library=auto to share that one";

  private record Opened(LibraryChoice origin, NativeLibrary ucp) {}

  private final Host host;
  private final Bundle bundle;
  private boolean logToStandardError;

  // Each step that has succeeded is kept, so that a later call resumes after it.
  private @Nullable Linker linker;
  private @Nullable Opened opened;
  private @Nullable UcxLibrary library;

  UcxLoader(Host host, Bundle bundle) {
    this.host = host;
    this.bundle = bundle;
  }

  synchronized void logToStandardError() {
    logToStandardError = true;
  }

  synchronized UcxLibrary load(LibraryChoice choice, List<Path> scratchRoots, boolean gpu)
      throws UcxUnavailableException {
    if (library != null) {
      return library;
    }
    if (!host.isLinuxOnX86()) {
      throw new UcxUnavailableException(
          "UCX cannot be used on " + host.os() + " " + host.architecture(),
          "run the executors on Linux x86-64 to shuffle by UCX",
          null);
    }
    try {
      if (linker == null) {
        Jna.start(scratchRoots);
        linker = new Linker();
      }
    } catch (IOException e) {
      throw new UcxUnavailableException(Problem.of(e), e);
    }
    if (opened == null) {
      if (logToStandardError) {
        linker.setDefault("UCX_LOG_FILE", "stderr");
      }
      opened = openUcp(choice, gpu, scratchRoots, linker);
    }
    UcxVersion version = checkedVersion(opened);
    loadJucx(scratchRoots);
    library = new UcxLibrary(opened.origin(), opened.ucp(), version, host);
    return library;
  }

  private Opened openUcp(LibraryChoice choice, boolean gpu, List<Path> scratchRoots, Linker linker)
      throws UcxUnavailableException {
    Optional<String> mapped = host.mappedUcp();
    if (mapped.isPresent()) {
      if (choice == LibraryChoice.BUNDLED) {
        throw new UcxUnavailableException(
            "The bundled UCX cannot join %s, which this process has already loaded"
                .formatted(mapped.get()),
            SHARE_REMEDY,
            null);
      }
      return openSystem(Linker.UCP_SONAME, gpu, linker);
    }
    Optional<Path> imposed = Jucx.imposedUcp(host);
    if (imposed.isPresent()) {
      if (choice == LibraryChoice.BUNDLED) {
        throw new UcxUnavailableException(
            "The bundled UCX cannot join %s, which another jar's jucx loads"
                .formatted(imposed.get()),
            "put Faro's jar first on the class path, or " + SHARE_REMEDY,
            null);
      }
      return openSystem(imposed.get().toString(), gpu, linker);
    }
    List<UcxUnavailableException> failures = new ArrayList<>();
    for (LibraryChoice origin : LoadOrder.of(choice, host, bundle)) {
      try {
        return origin == LibraryChoice.BUNDLED
            ? openBundled(gpu, scratchRoots, linker)
            : openSystem(
                host.installedUcp().map(Path::toString).orElse(Linker.UCP_SONAME), gpu, linker);
      } catch (UcxUnavailableException e) {
        failures.add(e);
      }
    }
    throw new UcxUnavailableException(
        failures.stream().map(e -> e.problem().cause()).collect(joining(". ")),
        failures.stream()
            .map(e -> e.problem().remedy())
            .filter(Objects::nonNull)
            .collect(joining(", or ")),
        failures.get(0));
  }

  private Opened openBundled(boolean gpu, List<Path> scratchRoots, Linker linker)
      throws UcxUnavailableException {
    if (!bundle.isPresent()) {
      throw new UcxUnavailableException(
          "This jar was built without UCX", "build the jar again with micromamba installed", null);
    }
    try {
      Bundle.Unpacked files =
          bundle.unpack(scratchRoots, gpu && host.hasNvidiaDriver(), !host.rdmaCards().isEmpty());
      // libucp's run path finds libucs, libucm and libuct, which do not load one by one.
      Opened result = new Opened(LibraryChoice.BUNDLED, linker.open(files.ucp().toString()));
      registerProviders(files.providers(), linker);
      return result;
    } catch (IOException e) {
      throw new UcxUnavailableException(Problem.of(e), e);
    } catch (LinkageError e) {
      throw new UcxUnavailableException(
          "The bundled UCX does not load (" + Linker.reason(e) + ")",
          "install UCX on this host and set spark.shuffle.faro.ucx.library=system",
          e);
    }
  }

  /**
   * libibverbs searches for providers only under the prefix that it was built for, but a provider
   * that is loaded by any means registers itself.
   */
  private static void registerProviders(List<Path> providers, Linker linker) {
    for (Path provider : providers) {
      try {
        linker.open(provider.toString());
      } catch (LinkageError e) {
        // UCX works without it, and rdmaProblem() reports a card that is left with no provider.
      }
    }
  }

  private static Opened openSystem(String ucp, boolean gpu, Linker linker)
      throws UcxUnavailableException {
    try {
      // As it loads, UCX takes the JVM's SIGHUP and, before 1.20, its SIGSEGV, and patches the C
      // library under running threads. The bundled UCX has the same settings in its ucx.conf.
      linker.setDefault("UCX_MEM_MMAP_HOOK_MODE", "none");
      linker.setDefault("UCX_ERROR_SIGNALS", "");
      linker.setDefault("UCX_DEBUG_SIGNO", "0");
      if (!gpu) {
        // From 1.21 on, modules load before jucx applies any setting (ucp_config_read).
        linker.setDefault("UCX_MODULES", "^cuda");
      }
      return new Opened(LibraryChoice.SYSTEM, linker.open(ucp));
    } catch (LinkageError e) {
      throw new UcxUnavailableException(
          "No UCX loads from the system (" + Linker.reason(e) + ")",
          "install UCX (libucx0 on Debian and Ubuntu, ucx on RHEL) or add its directory to"
              + " LD_LIBRARY_PATH",
          e);
    }
  }

  private static UcxVersion checkedVersion(Opened opened) throws UcxUnavailableException {
    String remedy =
        "install UCX 1.%d or newer, or set spark.shuffle.faro.ucx.library=bundled"
            .formatted(OLDEST_MINOR);
    UcxVersion version;
    try {
      version = UcxVersion.of(opened.ucp());
    } catch (LinkageError e) {
      throw new UcxUnavailableException(opened.ucp().getName() + " is not UCX", remedy, e);
    }
    if (!version.atLeast(1, OLDEST_MINOR)) {
      throw new UcxUnavailableException("UCX " + version + " is too old", remedy, null);
    }
    return version;
  }

  private static void loadJucx(List<Path> scratchRoots) throws UcxUnavailableException {
    try {
      Jucx.load(scratchRoots);
    } catch (IOException e) {
      throw new UcxUnavailableException(Problem.of(e), e);
    } catch (LinkageError e) {
      throw new UcxUnavailableException(
          "UCX's Java binding does not load (" + e.getMessage() + ")",
          "install libstdc++, and put Faro's jar before any other that holds jucx",
          e);
    }
  }
}
