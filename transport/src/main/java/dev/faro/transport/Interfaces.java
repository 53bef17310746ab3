package dev.faro.transport;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;

/** This host's network interfaces. */
final class Interfaces {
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
}
