package dev.faro.shuffle.cli;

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
import java.util.Map;

/** Probes the host that this process runs on. */
final class NativeHostProbe implements HostProbe {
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
        library.diagnoseRdma(),
        library::canOpen,
        library::misfitWith);
  }

  @Override
  public PerfResult measureGets(MemoryKind kind) throws IOException {
    // The user's UCX_NET_DEVICES would override loopback, and open a port to the network.
    String address =
        System.getenv().getOrDefault("UCX_NET_DEVICES", "lo").equals("lo")
            ? "127.0.0.1"
            : PerfOptions.NO_NETWORK;
    String memory = kind.name();
    return IsolatedPerf.run(
        List.of("--from", memory, "--to", memory, "--sizes", "4m", "--address", address), Map.of());
  }

  @Override
  public PerfResult measureRdmaGets(List<String> ports) throws IOException {
    return IsolatedPerf.run(
        List.of("--sizes", "1m"),
        Map.of("UCX_TLS", "rc", "UCX_NET_DEVICES", String.join(",", ports)));
  }

  @Override
  public long sharedMemoryBytes() {
    File directory = new File("/dev/shm");
    return directory.canWrite() ? directory.getUsableSpace() : 0;
  }
}
