package dev.faro.transport.library;

import com.sun.jna.Library;
import com.sun.jna.NativeLibrary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The dynamic linker, through JNA. Start JNA first. Its methods throw {@link LinkageError}. */
final class Linker {
  static final String UCP_SONAME = "libucp.so.0";

  /** RTLD_LAZY alone. JNA would add RTLD_GLOBAL, which exposes the symbols to other libraries. */
  private static final Map<String, Integer> LAZY_AND_LOCAL = Map.of(Library.OPTION_OPEN_FLAGS, 1);

  /** JNA closes a library once its handle has been collected. */
  private final List<NativeLibrary> opened = new ArrayList<>();

  private final NativeLibrary process = NativeLibrary.getProcess();

  /** Opens a library, by absolute path or by soname, for as long as this object lives. */
  NativeLibrary open(String library) {
    NativeLibrary handle = NativeLibrary.getInstance(library, LAZY_AND_LOCAL);
    opened.add(handle);
    return handle;
  }

  /** Sets a variable in the C library's environment, unless the user has. */
  void setDefault(String variable, String value) {
    process.getFunction("setenv").invokeVoid(new Object[] {variable, value, 0});
  }

  /** Returns dlerror's text: JNA puts it on the second line, among notes on its own search. */
  static String reason(LinkageError error) {
    List<String> lines = String.valueOf(error.getMessage()).lines().toList();
    return lines.size() > 1 ? lines.get(1) : error.toString();
  }
}
