package dev.faro.shuffle.cli;

import static java.util.stream.Collectors.joining;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Problem;
import dev.faro.shuffle.cli.HostProbe.Ucx;
import dev.faro.transport.CardChoice;
import dev.faro.transport.RdmaOptions;
import dev.faro.transport.Topology;
import dev.faro.transport.library.RdmaCard;
import dev.faro.transport.ucx.Link;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The doctor's checks of RDMA cards: which an executor would pick, and whether each works. */
record RdmaChecks(Topology topology, HostProbe probe) {
  List<Finding> examine(@Nullable CudaDriver gpu, @Nullable Ucx ucx) {
    if (topology.allCards().isEmpty()) {
      return List.of(Finding.absent("rdma", "no RDMA card; blocks between hosts go by TCP"));
    }
    CardChoice choice =
        CardChoice.of(
            topology,
            card -> ucx != null && ucx.opens().test(card),
            RdmaOptions.ANY_CARD,
            gpu == null ? null : gpu.pciAddress());
    Optional<Problem> problem =
        choice.problem().or(() -> Optional.ofNullable(ucx).flatMap(Ucx::rdmaProblem));
    List<Finding> findings = new ArrayList<>();
    findings.add(describe(choice.cards(), gpu != null, problem));
    choice.cards().forEach(card -> findings.add(checkGets(card).with("card", card.name())));
    if (gpu != null && !choice.cards().isEmpty()) {
      findings.add(checkGpuDirect());
    }
    return findings;
  }

  private Finding describe(List<RdmaCard> chosen, boolean hasGpu, Optional<Problem> problem) {
    List<RdmaCard> all = topology.allCards();
    String inventory =
        all.stream()
            .map(c -> "%s (%s, %s)".formatted(c.name(), c.driver(), c.active() ? "up" : "down"))
            .collect(joining(", "));
    String picks = hasGpu ? "; nearest to the GPU, Faro picks " : "; Faro picks ";
    String summary = inventory + (chosen.isEmpty() ? "" : picks + String.join(", ", names(chosen)));
    return problem
        .map(why -> new Problem(summary + ". " + why.cause(), why.remedy()))
        .map(why -> Finding.problem("rdma", why, "check the cards"))
        .orElse(Finding.ok("rdma", summary))
        .with("cards", names(all))
        .with("chosen", names(chosen));
  }

  private Finding checkGets(RdmaCard card) {
    String check = "rdma-get";
    String cure =
        "check the card's address and driver, or leave it out of spark.shuffle.faro.rdma.cards";
    try {
      PerfResult result = probe.measureRdmaGets(topology.portsOf(List.of(card)));
      return result.verified() && result.route().link() == Link.RDMA
          ? Finding.ok(check, "gets through " + card.name() + " arrive intact within this host")
          : Finding.problem(check, "gets through " + card.name() + " went wrong", cure);
    } catch (IOException e) {
      String why = Problem.of(e).cause();
      return Finding.problem(check, "no get passes through " + card.name() + ": " + why, cure);
    }
  }

  private Finding checkGpuDirect() {
    return topology.supportsGpuDirect()
        ? Finding.ok("gpudirect", "the kernel lets RDMA cards reach GPU memory")
        : Finding.problem(
            "gpudirect",
            "RDMA cards cannot reach GPU memory, so it will be staged between hosts",
            "run modprobe nvidia_peermem, or install NVIDIA's open kernel driver");
  }

  private static List<String> names(List<RdmaCard> cards) {
    return cards.stream().map(RdmaCard::name).toList();
  }
}
