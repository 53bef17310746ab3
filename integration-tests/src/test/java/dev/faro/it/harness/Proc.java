package dev.faro.it.harness;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads network and process statistics from {@code /proc}, independently of Faro's counters. */
public final class Proc {
  private static final int LOCAL_ADDRESS = 1;
  private static final int STATE = 3;
  private static final int INODE = 9;
  private static final String LISTEN = "0A";

  private Proc() {}

  /** Returns the bytes that all processes have sent over loopback so far. */
  public static long loopbackBytes() {
    return table("dev").stream()
        .filter(row -> row[0].equals("lo:"))
        .mapToLong(row -> Long.parseLong(row[1]))
        .findFirst()
        .orElseThrow();
  }

  /** Returns the address of each TCP socket that this process listens on. */
  public static List<InetSocketAddress> listeningAddresses() throws IOException {
    Set<String> open = openFiles();
    List<InetSocketAddress> addresses = new ArrayList<>();
    for (String protocol : List.of("tcp", "tcp6")) {
      for (String[] row : table(protocol)) {
        if (row[STATE].equals(LISTEN) && open.contains("socket:[" + row[INODE] + "]")) {
          addresses.add(address(row[LOCAL_ADDRESS]));
        }
      }
    }
    return addresses;
  }

  /** Returns a line of this process's status, such as VmRSS in KiB. */
  public static long status(String name) throws IOException {
    String line =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(each -> each.startsWith(name + ":"))
            .findFirst()
            .orElseThrow();
    return Long.parseLong(line.replaceAll("\\D", ""));
  }

  private static Set<String> openFiles() throws IOException {
    Set<String> targets = new HashSet<>();
    for (File descriptor : new File("/proc/self/fd").listFiles()) {
      try {
        targets.add(Files.readSymbolicLink(descriptor.toPath()).toString());
      } catch (NoSuchFileException closedMeanwhile) {
        // The descriptor has been closed since the listing, as the listing's own always is.
      }
    }
    return targets;
  }

  /** Parses {@code ADDRESS:PORT}, where the address is hexadecimal words in the CPU's order. */
  private static InetSocketAddress address(String field) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(field.indexOf(':') / 2).order(ByteOrder.nativeOrder());
    for (int at = 0; bytes.hasRemaining(); at += 8) {
      bytes.putInt(Integer.parseUnsignedInt(field, at, at + 8, 16));
    }
    return new InetSocketAddress(
        InetAddress.getByAddress(bytes.array()),
        Integer.parseInt(field.substring(field.indexOf(':') + 1), 16));
  }

  /** Reads a table of {@code /proc/net}. It is empty if missing, as tcp6 is without IPv6. */
  private static List<String[]> table(String name) {
    try {
      return Files.readAllLines(Path.of("/proc/self/net", name)).stream()
          .map(line -> line.trim().split("\\s+", -1))
          .toList();
    } catch (NoSuchFileException e) {
      return List.of();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
