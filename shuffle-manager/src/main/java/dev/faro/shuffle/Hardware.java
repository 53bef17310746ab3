package dev.faro.shuffle;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.MemoryException;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.config.MemoryLimits;
import dev.faro.shuffle.config.Release;
import dev.faro.shuffle.config.Setting;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.storage.AssignedGpu;
import dev.faro.transport.Options;
import dev.faro.transport.RdmaOptions;
import dev.faro.transport.Transport;
import dev.faro.transport.library.LibraryChoice;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Starts the GPU and UCX. A failure is a warning, or an error under {@code required=true}. */
final class Hardware {
  private final FaroConf conf;
  private final LogOnce log;
  private final List<Path> scratch;
  private String ucxName = "no UCX";

  /** {@code scratch} lists directories for native libraries, best first. */
  Hardware(FaroConf conf, LogOnce log, List<Path> scratch) {
    this.conf = conf;
    this.log = log;
    this.scratch = scratch;
  }

  /** Opens the {@link AssignedGpu}, if the settings ask for one. */
  @Nullable CudaDriver openGpu() {
    if (!conf.memory().wantsGpu()) {
      return null;
    }
    try {
      CudaDriver gpu = AssignedGpu.open(scratch.toArray(Path[]::new));
      AssignedGpu.warnOfOthers(gpu, log);
      return gpu;
    } catch (MemoryException e) {
      Setting<Long> asked =
          conf.memory().deviceBytes() > 0 ? Setting.DEVICE_SIZE : Setting.MANAGED_SIZE;
      fallBack(
          Counter.FALLBACK_GPU,
          "cannot use a GPU: %s. Give the executor one, or unset %s"
              .formatted(e.getMessage(), asked.key()),
          "Output goes to host memory and disk",
          e);
      return null;
    }
  }

  /** UCX listens only on the interface of {@code host}, and in local or secured mode on none. */
  @Nullable Transport startUcx(String application, String host, @Nullable CudaDriver gpu) {
    boolean network = !conf.localMode() && conf.securedBy().isEmpty();
    if (!network && !conf.localMode()) {
      log.warn(
          Setting.TRUSTED_NETWORK,
          ("sends blocks between hosts over Spark's transport, because %s is on and UCX neither"
                  + " authenticates nor encrypts; set %s=true to let UCX use the network.")
              .formatted(conf.securedBy().get(), Setting.TRUSTED_NETWORK.key()));
    }
    try {
      UcxLibrary library = UcxLibrary.load(conf.ucxLibrary(), scratch, gpu != null);
      if (network && conf.rdmaCards().isEmpty()) {
        library
            .rdmaProblem()
            .ifPresent(problem -> log.warn("rdma", "is slower than it could be. " + problem));
      }
      long bufferBytes = conf.memory().receiveBytes() + conf.memory().stagingBytes();
      Transport transport =
          Transport.start(
              library,
              new Options(
                  application,
                  network ? InetAddress.getByName(host) : null,
                  conf.ucxPorts().orElse(null),
                  gpu,
                  conf.memory().managedBytes() > 0,
                  conf.memory().nicBytes(),
                  new RdmaOptions(conf.rdmaCards(), bufferBytes),
                  conf.networkTimeout()));
      transport.problems().forEach(problem -> log.warn(problem, problem));
      Counter.FROM_NIC.follow(transport::nicBytes);
      ucxName = "the %s UCX %s".formatted(library.origin(), library.version());

      return transport;
    } catch (UcxUnavailableException | UnknownHostException e) {
      String otherCure =
          conf.ucxLibrary() == LibraryChoice.AUTO ? "" : ", or unset " + Setting.UCX_LIBRARY.key();
      fallBack(
          Counter.FALLBACK_UCX,
          "cannot use UCX: " + e.getMessage() + otherCure,
          "Blocks travel over Spark's transport",
          e);
      return null;
    } catch (LinkageError e) {
      fallBack(
          Counter.FALLBACK_UCX,
          "cannot use UCX: a library on the class path does not fit (%s); put Faro's jar before any other that holds JNA or jucx"
              .formatted(e),
          "Blocks travel over Spark's transport",
          e);
      return null;
    }
  }

  /** Describes the UCX in use, such as "the bundled UCX 1.22.0" or "no UCX". */
  String ucxName() {
    return ucxName;
  }

  /** Logs the executor's startup line: its UCX library and its memory limits. */
  void logStartup(@Nullable CudaDriver gpu) {
    MemoryLimits limits = conf.memory();
    String message =
        "uses %s, and keeps up to %d MiB of output in host memory"
            .formatted(ucxName, limits.hostBytes() >> 20);
    if (gpu != null) {
      long bytes = limits.deviceBytes() + limits.managedBytes();
      message += " and %d MiB on %s".formatted(bytes >> 20, gpu.describe());
    }
    if (limits.limitedByOverhead()) {
      message +=
          ", as the container's overhead allows; to keep more off the disk, raise"
              + " spark.executor.memoryOverhead and "
              + Setting.HOST_SIZE.key();
    }
    log.inform("start", message + " (release " + Release.VERSION + ")");
  }

  private void fallBack(Counter counter, String causeAndCure, String instead, Throwable cause) {
    if (conf.required()) {
      throw new IllegalStateException(
          "Faro %s. Unset %s to go on without it".formatted(causeAndCure, Setting.REQUIRED.key()),
          cause);
    }
    counter.add(1);
    log.warn(counter, causeAndCure + ". " + instead + ".");
  }
}
