package dev.faro.transport.library;

import com.sun.jna.NativeLibrary;
import com.sun.jna.ptr.IntByReference;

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

  @Override
  public String toString() {
    return major + "." + minor + "." + patch;
  }
}
