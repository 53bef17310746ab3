package dev.faro.transport.library;

import com.sun.jna.Native;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpParams;

/**
 * Loads UCX in a JVM of its own, and prints what came of it as lines "key=value".
 *
 * <p>Arguments: the choice, the scratch directory and, to load as on a {@link FakeHost}, its root.
 */
final class LoadProbe {
  static final String WITHOUT_BUNDLE = "probe.withoutBundle";
  static final String PRELOAD = "probe.preload";

  /** The loader is kept, because JNA closes its libraries once it has been collected. */
  private static UcxLoader loader;

  private LoadProbe() {}

  public static void main(String[] args) throws IOException {
    LibraryChoice choice = LibraryChoice.valueOf(args[0]);
    Path scratch = Path.of(args[1]);
    if (System.getProperty(PRELOAD) != null) {
      System.load(System.getProperty(PRELOAD));
    }
    try {
      report(args.length > 2 ? loadOn(Path.of(args[2]), choice, scratch) : use(choice, scratch));
    } catch (UcxUnavailableException e) {
      System.out.println("failure=" + e.getMessage());
    }
  }

  private static UcxLibrary loadOn(Path root, LibraryChoice choice, Path scratch)
      throws UcxUnavailableException, IOException {
    Host host = new Host("Linux", "amd64", root, Host.current().libraryPath());
    Bundle bundle =
        Boolean.getBoolean(WITHOUT_BUNDLE) ? new Bundle(List.of()) : Bundle.onClassPath();
    loader = new UcxLoader(host, bundle);
    UcxLibrary library = loader.load(choice, List.of(scratch), true);
    try (Stream<Path> files = Files.walk(scratch)) {
      files.forEach(file -> System.out.println("unpacked=" + file.getFileName()));
    }
    return library;
  }

  private static UcxLibrary use(LibraryChoice choice, Path scratch) throws UcxUnavailableException {
    UcxLibrary library = UcxLibrary.load(choice, List.of(scratch), true);
    new UcpContext(new UcpParams().requestRmaFeature()).close();
    System.out.println("caught=" + catchNullPointers());
    return library;
  }

  /** Compiled code meets its rare null as a SIGSEGV, which the JVM must be the one to handle. */
  private static int catchNullPointers() {
    String[] strings = new String[1 << 16];
    for (int i = 1; i < strings.length; i++) {
      strings[i] = "x";
    }
    int caught = 0;
    for (int i = 0; i < 100 * strings.length; i++) {
      try {
        caught += strings[i % strings.length].length() - 1;
      } catch (NullPointerException e) {
        caught++;
      }
    }
    return caught;
  }

  private static void report(UcxLibrary library) throws IOException {
    System.out.println("origin=" + library.origin());
    library.rdmaProblem().ifPresent(problem -> System.out.println("rdmaProblem=" + problem));
    for (String option : List.of("ERROR_SIGNALS", "DEBUG_SIGNO")) {
      byte[] value = new byte[256];
      Object[] arguments = {option, value, (long) value.length};
      library.ucp().getFunction("ucs_global_opts_get_value").invokeVoid(arguments);
      System.out.println(option + "=" + Native.toString(value));
    }
    for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
      if (line.contains(" r-xp ") && line.contains("/")) {
        System.out.println("mapped=" + line.substring(line.indexOf('/')));
      }
    }
    System.out.println("libcPatched=" + isLibcPatched());
  }

  /** A page of code that has been written to is no longer backed by its file. */
  private static boolean isLibcPatched() throws IOException {
    boolean inLibcCode = false;
    for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
      if (line.matches("\\p{XDigit}+-.*")) {
        inLibcCode = line.matches(".* r-xp .*/libc[.-].*");
      } else if (inLibcCode && line.startsWith("Anonymous:") && !line.endsWith(" 0 kB")) {
        return true;
      }
    }
    return false;
  }
}
