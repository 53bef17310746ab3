package dev.faro.shuffle.cli;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.DiagnosedException;
import dev.faro.memory.Extent;
import dev.faro.memory.GpuMemory;
import dev.faro.memory.Gpus;
import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.PinnedMemory;
import dev.faro.memory.Pool;
import dev.faro.memory.Problem;
import dev.faro.memory.RawMemory;
import dev.faro.memory.SlabRegistrar;
import dev.faro.transport.Options;
import dev.faro.transport.RdmaOptions;
import dev.faro.transport.Transport;
import dev.faro.transport.library.LibraryChoice;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What both processes of {@code perf} need: UCX, perhaps a GPU, and memory with a test pattern. */
final class PerfContext implements AutoCloseable {
  private static final int CHUNK_BYTES = 4 << 20;

  final UcxLibrary library;
  final Transport transport;
  final @Nullable CudaDriver gpu;

  private final long regionBytes;
  private final Pool chunks;

  PerfContext(PerfOptions options, boolean needsGpu, boolean prefersGpu)
      throws IOException, UcxUnavailableException {
    gpu = needsGpu || prefersGpu ? open(options.gpu(), needsGpu) : null;
    library = UcxLibrary.load(LibraryChoice.AUTO, List.of(), gpu != null);
    boolean managed = options.from() == MemoryKind.MANAGED;
    boolean offline = options.address().equals(PerfOptions.NO_NETWORK);
    InetAddress address = offline ? null : InetAddress.getByName(options.address());
    Duration lease = Duration.ofMinutes(1);
    transport =
        Transport.start(
            library,
            new Options("perf", address, null, gpu, managed, 0, RdmaOptions.ANY_CARD, lease));
    library.rdmaProblem().ifPresent(System.err::println);
    transport.problems().forEach(problem -> System.err.println("Faro " + problem));
    regionBytes = PerfOptions.LANES * options.laneBytes();
    MemoryBackend host = backend(MemoryKind.HOST);
    chunks = new Pool(host, Long.MAX_VALUE, CHUNK_BYTES, SlabRegistrar.NONE, failure -> {});
  }

  private static @Nullable CudaDriver open(int ordinal, boolean needed) throws IOException {
    try {
      return Gpus.open(ordinal);
    } catch (MemoryException e) {
      if (needed) {
        throw new DiagnosedException(
            new Problem("cannot use a GPU: " + e.getMessage(), "try --from host --to host"), e);
      }
      return null;
    }
  }

  private MemoryBackend backend(MemoryKind kind) {
    if (kind == MemoryKind.HOST) {
      return gpu == null ? new HostMemory() : new PinnedMemory(gpu);
    }
    return new GpuMemory(requireNonNull(gpu), kind);
  }

  /** Returns registered memory for all lanes, which lasts as long as the process. */
  Extent region(MemoryKind kind) throws MemoryException {
    boolean canRegister = kind == MemoryKind.HOST || transport.supportsGpu();
    SlabRegistrar registrar = canRegister ? transport::register : SlabRegistrar.NONE;
    MemoryException[] failure = new MemoryException[1];
    Extent region =
        new Pool(backend(kind), Long.MAX_VALUE, regionBytes, registrar, e -> failure[0] = e)
            .tryAllocate(regionBytes);
    if (region == null) {
      throw failure[0];
    }
    return region;
  }

  /** Starts a copy, which is complete after {@link #awaitCopies}. */
  void startCopy(Extent from, Extent to, long offset, long bytes) throws MemoryException {
    if (gpu == null || (from.kind() == MemoryKind.HOST && to.kind() == MemoryKind.HOST)) {
      RawMemory.copy(from.address() + offset, to.address() + offset, bytes);
    } else {
      gpu.startCopy(from.address() + offset, to.address() + offset, bytes);
    }
  }

  void awaitCopies() throws MemoryException {
    if (gpu != null) {
      gpu.awaitCopies();
    }
  }

  /** Writes the pattern, or its complement, from an offset that is a multiple of eight. */
  void fill(Extent region, long offset, long bytes, boolean complement) throws MemoryException {
    try (Extent chunk = chunks.allocatePastCap(CHUNK_BYTES)) {
      for (long done = 0; done < bytes; done += CHUNK_BYTES) {
        int step = (int) Math.min(CHUNK_BYTES, bytes - done);
        pattern(chunk, offset + done, step, complement);
        region.write(chunk.address(), offset + done, step);
      }
    }
  }

  boolean matchesPattern(Extent region, long offset, long bytes) throws MemoryException {
    try (Extent expected = chunks.allocatePastCap(CHUNK_BYTES);
        Extent found = chunks.allocatePastCap(CHUNK_BYTES)) {
      for (long done = 0; done < bytes; done += CHUNK_BYTES) {
        int step = (int) Math.min(CHUNK_BYTES, bytes - done);
        region.read(offset + done, found.address(), step);
        ByteBuffer actual = RawMemory.view(found.address(), step);
        if (!pattern(expected, offset + done, step, false).equals(actual)) {
          return false;
        }
      }
      return true;
    }
  }

  private static ByteBuffer pattern(Extent chunk, long offset, int bytes, boolean complement) {
    ByteBuffer words = RawMemory.view(chunk.address(), CHUNK_BYTES);
    for (int at = 0; at < bytes; at += Long.BYTES) {
      long word = (offset + at + 1) * 0x9e3779b97f4a7c15L;
      words.putLong(at, complement ? ~word : word);
    }
    return words.limit(bytes);
  }

  @Override
  public void close() {
    transport.close();
  }
}
