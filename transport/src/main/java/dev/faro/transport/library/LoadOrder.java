package dev.faro.transport.library;

import static dev.faro.transport.library.LibraryChoice.BUNDLED;
import static dev.faro.transport.library.LibraryChoice.SYSTEM;

import java.nio.file.Files;
import java.util.List;

/**
 * Decides which UCX to try first. A process can load only one, so this looks only at files; {@link
 * UcxLibrary#diagnoseRdma} checks the outcome against UCX itself.
 */
final class LoadOrder {
  private LoadOrder() {}

  /** Returns BUNDLED, SYSTEM or both, in the order to try them. */
  static List<LibraryChoice> of(LibraryChoice choice, Host host, Bundle bundle) {
    if (choice != LibraryChoice.AUTO) {
      return List.of(choice);
    }
    boolean systemFirst = !bundle.isPresent() || onlySystemDrivesTheCards(host, bundle);
    return systemFirst ? List.of(SYSTEM, BUNDLED) : List.of(BUNDLED, SYSTEM);
  }

  private static boolean onlySystemDrivesTheCards(Host host, Bundle bundle) {
    List<RdmaCard> active = host.rdmaCards().stream().filter(RdmaCard::active).toList();
    return !active.isEmpty()
        && active.stream().noneMatch(bundle::hasProviderFor)
        && host.installedUcp()
            .filter(ucp -> Files.exists(ucp.resolveSibling("ucx/libuct_ib.so.0")))
            .isPresent();
  }
}
