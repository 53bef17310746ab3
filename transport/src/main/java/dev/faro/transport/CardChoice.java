package dev.faro.transport;

import static java.util.stream.Collectors.joining;

import dev.faro.memory.Problem;
import dev.faro.transport.library.RdmaCard;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The RDMA cards that UCX is given. A card that would make it stall is left out.
 *
 * @param outputBytes how much map output in host memory may be registered with them
 * @param problem why a card is left out that the user would expect to be used
 */
public record CardChoice(List<RdmaCard> cards, long outputBytes, Optional<Problem> problem) {
  static final CardChoice NONE = new CardChoice(List.of(), Long.MAX_VALUE, Optional.empty());

  /**
   * The locked memory left to UCX for each card. It takes 68 MiB at the start and more as peers
   * connect, and if that is refused it tries again without end.
   */
  private static final long UCX_BYTES = 256 << 20;

  private static final String SETTING = "spark.shuffle.faro.rdma.cards";

  /**
   * Chooses among the cards that are up and allowed: those nearest to the GPU, or else all.
   *
   * @param opens whether UCX can open a card
   */
  public static CardChoice of(
      Topology topology,
      Predicate<RdmaCard> opens,
      RdmaOptions options,
      @Nullable String gpuPciAddress) {
    List<RdmaCard> allowed =
        topology.allCards().stream()
            .filter(card -> options.cards().map(names -> names.contains(card.name())).orElse(true))
            .filter(RdmaCard::active)
            .filter(opens)
            .toList();
    // EFA's transport raises no events, so it would not wake the worker from its sleep.
    List<RdmaCard> usable =
        allowed.stream().filter(card -> !card.provider().equals("efa")).toList();
    if (!usable.isEmpty()) {
      return withinLimit(
          topology.nearest(usable, gpuPciAddress),
          LockedMemory.read(topology.root()),
          options.bufferBytes());
    }
    if (!allowed.isEmpty()) {
      return leftOut(
          "EFA cards (" + names(allowed) + ") are not supported",
          "set " + SETTING + "=none to accept that");
    }
    List<String> named = options.cards().orElse(List.of());
    return named.isEmpty()
        ? NONE
        : leftOut(
            "no RDMA card named " + String.join(" or ", named) + " is up and open to UCX",
            "correct " + SETTING + "; the doctor lists this host's cards");
  }

  private static CardChoice withinLimit(List<RdmaCard> cards, LockedMemory locked, long buffers) {
    if (locked.enforcedBytes().isEmpty()) {
      return new CardChoice(cards, Long.MAX_VALUE, Optional.empty());
    }
    long limit = locked.enforcedBytes().get();
    // The kernel counts the same memory once for each card that it is registered with.
    long needed = cards.size() * (UCX_BYTES + buffers);
    return limit >= needed
        ? new CardChoice(cards, (limit - needed) / cards.size(), Optional.empty())
        : leftOut(
            "RDMA by %s needs at least %d MiB of locked memory, and the limit is %d MiB"
                .formatted(names(cards), needed >> 20, limit >> 20),
            LockedMemory.CURE);
  }

  private static CardChoice leftOut(String cause, String remedy) {
    return new CardChoice(List.of(), Long.MAX_VALUE, Optional.of(new Problem(cause, remedy)));
  }

  private static String names(List<RdmaCard> cards) {
    return cards.stream().map(RdmaCard::name).collect(joining(", "));
  }
}
