package dev.faro.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.GpuMemory;
import dev.faro.memory.HardwareProvider;
import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.transport.library.RdmaCard;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Creates the worker and determines its capabilities. It runs on the worker's thread. */
final class Startup {
  private final HardwareProvider hardware = HardwareProvider.load();
  final UcxWorker worker;
  final CardChoice cardChoice;
  final ProbePages pages;
  final PeerAddress address;
  final @Nullable NicMemory nic;

  /** See {@link Transport#problems}. */
  final List<String> problems = new ArrayList<>();

  Startup(UcxLibrary library, Options options, Topology topology) throws IOException {
    CudaDriver gpu = options.gpu();
    Optional<String> mismatch = gpu == null ? Optional.empty() : library.misfitWith(gpu.version());
    List<String> devices = new ArrayList<>();
    if (options.address() != null) {
      findInterface(options.address()).ifPresent(devices::add);
    }
    cardChoice =
        devices.isEmpty()
            ? CardChoice.NONE
            : CardChoice.of(
                topology, library::canOpen, options.rdma(), gpu == null ? null : gpu.pciAddress());
    cardChoice
        .problem()
        .ifPresent(
            problem -> problems.add("uses TCP between hosts, because " + problem.message() + "."));
    List<RdmaCard> cards = cardChoice.cards();
    devices.addAll(topology.portsOf(cards));
    boolean wantsPaging =
        options.managed()
            && !cards.isEmpty()
            && cards.stream().allMatch(card -> card.provider().equals("mlx5"));
    boolean loadsCuda =
        gpu != null && mismatch.isEmpty() && hardware.ucxGpuModules().contains("cuda");
    Map<String, String> config =
        UcxConfig.of(
            devices,
            options.ports(),
            loadsCuda,
            loadsCuda && wantsPaging && library.atLeast(1, 18),
            topology.seesOtherNetworks(),
            System.getenv());
    worker = new UcxWorker(library, config, hardware);
    pages = new ProbePages(hardware);
    try {
      pages.add(new HostMemory(), worker);
    } catch (MemoryException e) {
      worker.drainAndFree();
      throw e;
    }
    boolean registersDevice = gpu != null && addGpuPage(gpu, MemoryKind.DEVICE, mismatch);
    boolean pagesOnDemand =
        gpu != null
            && registersDevice
            && wantsPaging
            && addGpuPage(gpu, MemoryKind.MANAGED, mismatch);
    boolean rdma = !cards.isEmpty();
    Capabilities capabilities =
        new Capabilities(
            topology.hostId(devices.isEmpty()),
            !devices.isEmpty(),
            registersDevice,
            rdma,
            rdma && registersDevice && topology.supportsGpuDirect(),
            pagesOnDemand);
    long application =
        UUID.nameUUIDFromBytes(options.application().getBytes(UTF_8)).getMostSignificantBits();
    address =
        new PeerAddress(new SecureRandom().nextLong(), application, capabilities, worker.address());
    nic =
        options.nicBytes() == 0
            ? null
            : openNic(options.nicBytes(), rdma && library.atLeast(1, 16));
  }

  private Optional<String> findInterface(InetAddress address) throws IOException {
    Optional<String> name = Interfaces.nameOf(address);
    if (name.isEmpty()) {
      problems.add(
          ("sends blocks between hosts over Spark's transport, because no interface here has the"
                  + " address %s that Spark advertises, as happens behind NAT; to use UCX between"
                  + " hosts, give executors addresses that reach each other directly.")
              .formatted(address.getHostAddress()));
    }
    return name;
  }

  private boolean addGpuPage(CudaDriver gpu, MemoryKind kind, Optional<String> mismatch) {
    try {
      if (mismatch.isPresent() || !worker.supports(kind)) {
        throw new MemoryException(mismatch.orElse("this UCX has no CUDA module that loads"));
      }
      pages.add(new GpuMemory(gpu, kind), worker);
      return true;
    } catch (MemoryException e) {
      problems.add(
          "serves GPU memory through a staging buffer, because %s; use a recent CUDA build of UCX, such as the bundled one."
              .formatted(e.getMessage()));
      return false;
    }
  }

  private @Nullable NicMemory openNic(long bytes, boolean rdmaSupportsIt) {
    try {
      if (!hardware.reachesNicMemory(rdmaSupportsIt)) {
        throw new IOException("it needs an active RDMA card and UCX 1.16 or newer");
      }
      return new NicMemory(worker, bytes, hardware);
    } catch (IOException e) {
      problems.add(
          "goes on without NIC memory (%s); lower or unset spark.shuffle.faro.nic.size."
              .formatted(e.getMessage()));
      return null;
    }
  }
}
