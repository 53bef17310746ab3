package dev.faro.transport;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** This host's network interfaces. */
final class Interfaces {
  private static final Path SYSFS = Path.of("/sys/class/net");

  private Interfaces() {}

  /** Returns the name of the interface that has this address. Behind NAT none has. */
  static Optional<String> nameOf(InetAddress address) throws IOException {
    NetworkInterface device =
        NetworkInterface.getByInetAddress(
            address.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : address);
    return Optional.ofNullable(device)
        .map(found -> (found.isVirtual() ? found.getParent() : found).getName());
  }

  static boolean isBridge(String name) {
    return Files.exists(SYSFS.resolve(name).resolve("bridge"));
  }
}
