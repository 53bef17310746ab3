package dev.faro.transport.library;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * An RDMA device as sysfs shows it.
 *
 * @param driver the kernel driver of the device behind it; udev may change names, but not this
 * @param active whether any of its ports is up
 */
public record RdmaCard(String name, String driver, boolean active) {
  public static List<RdmaCard> listIn(Path classDirectory) {
    return namesIn(classDirectory).stream()
        .map(classDirectory::resolve)
        .map(card -> new RdmaCard(card.getFileName().toString(), driverOf(card), isUp(card)))
        .toList();
  }

  /** Returns the name of rdma-core's provider for this card. */
  public String provider() {
    return switch (driver) {
      case "mlx5_core", "mlx5_core.sf" -> "mlx5";
      case "mlx4_core" -> "mlx4";
      case "bnxt_en" -> "bnxt_re";
      case "ice", "i40e", "idpf" -> "irdma";
      case "hns3" -> "hns";
      case "qede" -> "qedr";
      default -> driver;
    };
  }

  private static String driverOf(Path card) {
    try {
      return Files.readSymbolicLink(card.resolve("device/driver")).getFileName().toString();
    } catch (IOException e) {
      // Software devices have no driver link, and are named after their provider: rxe0, siw_eth0.
      return card.getFileName().toString().replaceFirst("[_0-9].*", "");
    }
  }

  private static boolean isUp(Path card) {
    Path ports = card.resolve("ports");
    for (String port : namesIn(ports)) {
      try {
        if (Files.readString(ports.resolve(port).resolve("state")).contains("ACTIVE")) {
          return true;
        }
      } catch (IOException e) {
        // Counting an unreadable port as up means that a failure to use it is reported.
        return true;
      }
    }
    return false;
  }

  /** Returns the sorted names in a directory, or none if it cannot be listed. */
  public static List<String> namesIn(Path directory) {
    String[] names = directory.toFile().list();
    return names == null ? List.of() : Arrays.stream(names).sorted().toList();
  }
}
