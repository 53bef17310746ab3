package dev.faro.transport.library;

import static java.util.stream.Collectors.joining;

import dev.faro.memory.Problem;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Explains why UCX leaves an RDMA card unused, which UCX itself does not report. */
final class RdmaDiagnosis {
  /** UCX cuts device names to fit UCT_MD_NAME_MAX, which is 16 bytes with the terminator. */
  private static final int SHORTEST_CUT_NAME = 15;

  private RdmaDiagnosis() {}

  /**
   * Returns the problem, unless UCX can use every active card.
   *
   * @param cards the host's cards; at least one
   * @param seen the devices that the loaded UCX lists
   */
  static Optional<Problem> of(
      List<RdmaCard> cards, Set<String> seen, boolean hasDeviceFiles, LibraryChoice origin) {
    List<RdmaCard> active = cards.stream().filter(RdmaCard::active).toList();
    List<RdmaCard> unused =
        active.isEmpty() ? cards : active.stream().filter(card -> !isSeen(card, seen)).toList();
    if (unused.isEmpty()) {
      return Optional.empty();
    }
    Problem why =
        active.isEmpty()
            ? new Problem("no port is active", "bring a link up (see `rdma link`)")
            : whyUnlisted(hasDeviceFiles, origin);
    String names =
        unused.stream().map(c -> c.name() + " (" + c.driver() + ")").collect(joining(", "));
    String effect = unused.containsAll(active) ? ", so traffic between hosts goes by TCP" : "";
    String cause = "UCX cannot use RDMA card " + names + effect + ": " + why.cause();
    return Optional.of(new Problem(cause, why.remedy()));
  }

  static boolean isSeen(RdmaCard card, Set<String> seen) {
    return seen.contains(card.name())
        || seen.stream()
            .anyMatch(s -> s.length() >= SHORTEST_CUT_NAME && card.name().startsWith(s));
  }

  private static Problem whyUnlisted(boolean hasDeviceFiles, LibraryChoice origin) {
    if (!hasDeviceFiles) {
      return new Problem(
          "this process can open no /dev/infiniband/uverbs*",
          "load the ib_uverbs kernel module, or pass those devices to the container");
    }
    if (origin == LibraryChoice.BUNDLED) {
      return new Problem(
          "the bundled UCX has no driver for it or may not open its device file",
          "check /dev/infiniband, or install UCX and the card's verbs provider and set"
              + " spark.shuffle.faro.ucx.library=system");
    }
    return new Problem(
        "the system's UCX does not list it",
        "install UCX's ib module and the card's verbs provider (UCX_MODULE_LOG_LEVEL=info shows"
            + " what fails to load), or set spark.shuffle.faro.ucx.library=bundled");
  }
}
