package dev.faro.transport;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;

/** This host's network interfaces. */
public final class Interfaces {
  private static final Path SYSFS = Path.of("/sys/class/net");

  private Interfaces() {}

  /** Returns the name of the interface that has this address. */
  static String nameOf(InetAddress address) throws IOException {
    NetworkInterface device =
        NetworkInterface.getByInetAddress(
            address.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : address);
    if (device == null) {
      throw new IOException("no network interface has the address " + address.getHostAddress());
    }
    return (device.isVirtual() ? device.getParent() : device).getName();
  }

  static boolean isBridge(String name) {
    return Files.exists(SYSFS.resolve(name).resolve("bridge"));
  }

  /** Returns the speed in Mbit/s of the interface for a local host name, or 0 if it is unknown. */
  public static long megabitsOf(String host) {
    try {
      InetAddress address = InetAddress.getByName(host);
      if (address.isLoopbackAddress()) {
        return Long.MAX_VALUE;
      }
      String speed = Files.readString(SYSFS.resolve(nameOf(address)).resolve("speed"));
      return Math.max(0, Long.parseLong(speed.strip()));
    } catch (IOException | NumberFormatException unknown) {
      return 0;
    }
  }
}
