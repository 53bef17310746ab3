package dev.faro.shuffle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Gpus;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.transport.library.LibraryChoice;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import dev.faro.transport.ucx.TransportList;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;

/** The instruments of the host that this runs on. */
final class HostInstruments implements Instruments {
  private static final int TRIAL_SECONDS = 120;

  @Override
  public CudaDriver gpu() throws MemoryException {
    return Gpus.open(0);
  }

  @Override
  public Ucx ucx(boolean withGpu) throws UcxUnavailableException {
    UcxLibrary.logToStandardError();
    UcxLibrary library = UcxLibrary.load(LibraryChoice.AUTO, List.of(), withGpu);
    return new Ucx(
        library.origin(),
        library.version(),
        TransportList.of(library),
        library.rdmaProblem(),
        library::misfitWith);
  }

  /** Both ends are other processes, so that a crash or a hang in UCX is a finding too. */
  @Override
  public Trial get(MemoryKind kind) throws IOException {
    // The user's variable would win over loopback, and open a port to the network.
    String address =
        System.getenv().getOrDefault("UCX_NET_DEVICES", "lo").equals("lo")
            ? "127.0.0.1"
            : PerfOptions.NO_NETWORK;
    String memory = kind.name();
    List<String> words =
        List.of("perf", "--from", memory, "--to", memory, "--sizes", "4m", "--address", address);
    Process perf = new ProcessBuilder(Main.command(words)).redirectErrorStream(true).start();
    CompletableFuture<Void> deadline =
        CompletableFuture.runAsync(
            () -> {
              perf.descendants().forEach(ProcessHandle::destroyForcibly);
              perf.toHandle().destroyForcibly();
            },
            CompletableFuture.delayedExecutor(TRIAL_SECONDS, SECONDS));
    String output = new String(perf.getInputStream().readAllBytes(), UTF_8);
    int status = perf.onExit().join().exitValue();
    deadline.cancel(false);

    Matcher row = Perf.ROW.matcher(output);
    if (row.find()) {
      return new Trial(
          row.group("route"),
          Double.parseDouble(row.group("rate")),
          row.group("bytes").equals("verified"));
    }
    throw new IOException(
        output
            .lines()
            .filter(line -> line.startsWith(Main.ERROR_PREFIX))
            .map(line -> line.substring(Main.ERROR_PREFIX.length()))
            .findFirst()
            .orElse("the test crashed or hung, and ended with status " + status));
  }

  @Override
  public long sharedMemoryBytes() {
    File directory = new File("/dev/shm");
    return directory.canWrite() ? directory.getUsableSpace() : 0;
  }
}
