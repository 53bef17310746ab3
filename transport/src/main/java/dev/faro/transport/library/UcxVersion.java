package dev.faro.transport.library;

import com.sun.jna.NativeLibrary;
import com.sun.jna.ptr.IntByReference;
import java.util.Optional;

/** A release of UCX. */
record UcxVersion(int major, int minor, int patch) {
  static UcxVersion of(NativeLibrary ucp) {
    var major = new IntByReference();
    var minor = new IntByReference();
    var patch = new IntByReference();
    ucp.getFunction("ucp_get_version").invokeVoid(new Object[] {major, minor, patch});
    return new UcxVersion(major.getValue(), minor.getValue(), patch.getValue());
  }

  boolean atLeast(int wantedMajor, int wantedMinor) {
    return major != wantedMajor ? major > wantedMajor : minor >= wantedMinor;
  }

  /** Returns why this release cannot use GPU memory under a CUDA version such as 12060, if so. */
  Optional<String> cudaMismatch(int cudaVersion) {
    int cuda = cudaVersion / 1000;
    int neededMinor = cuda >= 13 ? 19 : cuda == 12 ? 14 : 0;
    return atLeast(1, neededMinor + 1) || (minor == neededMinor && patch >= 1)
        ? Optional.empty()
        : Optional.of(
            "CUDA %d needs UCX 1.%d.1 or newer, and this is %s".formatted(cuda, neededMinor, this));
  }

  @Override
  public String toString() {
    return major + "." + minor + "." + patch;
  }
}
