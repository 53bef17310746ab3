package dev.faro.shuffle.cli;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Problem;
import dev.faro.transport.library.RdmaCard;
import dev.faro.transport.library.UcxUnavailableException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.Predicate;

/** What the doctor learns by running native code, and not from {@code /sys} or {@code /proc}. */
interface HostProbe {
  /**
   * The UCX that an executor would load.
   *
   * @param transports such as {@code tcp/lo}
   * @param opens whether it can open an RDMA card
   * @param cudaMismatch returns why it cannot use GPU memory under a CUDA version, if so
   */
  record Ucx(
      String origin,
      String version,
      List<String> transports,
      Optional<Problem> rdmaProblem,
      Predicate<RdmaCard> opens,
      IntFunction<Optional<String>> cudaMismatch) {}

  CudaDriver gpu() throws MemoryException;

  Ucx ucx(boolean withGpu) throws UcxUnavailableException;

  /** Measures gets between two processes, from this kind of memory into the same kind. */
  PerfResult measureGets(MemoryKind kind) throws IOException;

  /** Measures gets between two processes that may use nothing but these RDMA ports. */
  PerfResult measureRdmaGets(List<String> ports) throws IOException;

  /** Returns the room in {@code /dev/shm}, or 0 if this user cannot write there. */
  long sharedMemoryBytes();
}
