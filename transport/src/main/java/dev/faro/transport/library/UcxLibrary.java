package dev.faro.transport.library;

import com.sun.jna.NativeLibrary;
import dev.faro.memory.Problem;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The one UCX of this JVM. It is never unloaded. */
public final class UcxLibrary {
  private static final UcxLoader LOADER = new UcxLoader(Host.current(), Bundle.onClassPath());

  private final LibraryChoice origin;
  private final NativeLibrary ucp;
  private final UcxVersion version;
  private final Host host;

  UcxLibrary(LibraryChoice origin, NativeLibrary ucp, UcxVersion version, Host host) {
    this.origin = origin;
    this.ucp = ucp;
    this.version = version;
    this.host = host;
  }

  /**
   * Loads libucp and jucx's JNI library. After the first success every call returns the same
   * library, whatever its arguments. Safe from any thread.
   *
   * @param scratchRoots where to make private directories for native files, which are removed at
   *     exit; the first that has room and allows execution serves, or else {@code java.io.tmpdir}
   * @param gpu whether to load the CUDA module, which initialises the driver
   */
  public static UcxLibrary load(LibraryChoice choice, List<Path> scratchRoots, boolean gpu)
      throws UcxUnavailableException {
    return LOADER.load(choice, scratchRoots, gpu);
  }

  /** UCX logs to the standard output, unless this is called before it loads. */
  public static void logToStandardError() {
    LOADER.logToStandardError();
  }

  /** Returns "bundled" or "system". */
  public String origin() {
    return origin.name().toLowerCase(Locale.ROOT);
  }

  /** Returns what libucp reports, such as "1.22.0". */
  public String version() {
    return version.toString();
  }

  public boolean atLeast(int major, int minor) {
    return version.atLeast(major, minor);
  }

  /** Returns why this UCX cannot use GPU memory under a CUDA version such as 12060, if so. */
  public Optional<String> misfitWith(int cudaVersion) {
    return version.cudaMismatch(cudaVersion);
  }

  /** Returns a handle on the libucp that jucx calls. Do not close it. */
  public NativeLibrary ucp() {
    return ucp;
  }

  /** Returns whether UCX has a driver for the card, and may open it. */
  public boolean canOpen(RdmaCard card) {
    return RdmaDiagnosis.isSeen(card, VerbsDevices.seenBy(ucp));
  }

  /** Returns {@link #diagnoseRdma}'s result as one line. */
  public Optional<String> rdmaProblem() {
    return diagnoseRdma().map(Problem::message);
  }

  /** Returns the problem if this host has an RDMA card that UCX will not use. */
  public Optional<Problem> diagnoseRdma() {
    List<RdmaCard> cards = host.rdmaCards();
    if (cards.isEmpty()) {
      return Optional.empty();
    }
    return RdmaDiagnosis.of(cards, VerbsDevices.seenBy(ucp), host.hasVerbsDeviceFiles(), origin);
  }
}
