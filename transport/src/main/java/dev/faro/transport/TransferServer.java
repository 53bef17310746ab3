package dev.faro.transport;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Slab;
import dev.faro.transport.ucx.Registration;
import dev.faro.transport.ucx.UcxWorker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Answers peers' asks with locations in this worker's memory. Only the worker's thread may call it.
 * Its responders take calls from any thread, and queue them to the worker.
 */
final class TransferServer {
  private final UcxWorker worker;
  private final ProbePages pages;
  private final @Nullable NicMemory nic;
  private final long leaseNanos;
  private final Runnable onLease;
  private RequestHandler server = (request, responder) -> responder.refuse("it serves nothing");

  TransferServer(
      UcxWorker worker,
      ProbePages pages,
      @Nullable NicMemory nic,
      Duration leaseTime,
      Runnable onLease) {
    this.worker = worker;
    this.pages = pages;
    this.nic = nic;
    this.leaseNanos = leaseTime.toNanos();
    this.onLease = onLease;
  }

  void serve(RequestHandler server) {
    this.server = server;
  }

  void answer(Peer peer, long transfer, Message.MetadataRequest ask) {
    if (ask.probe()) {
      Offer offer = new Offer();
      for (MemoryKind kind : ask.kinds()) {
        Slab page = pages.of(kind);
        if (page != null) {
          offer.add(page, 0, ProbePages.BYTES);
        }
      }
      peer.send(transfer, offer.with(new byte[0]));
    } else if (peer.admitAsk()) {
      server.serve(ask.request(), new Responder(peer, transfer, ask));
    } else {
      String reason = "one peer may have %d requests open; lower spark.reducer.maxSizeInFlight";
      peer.send(transfer, new Message.Refusal(reason.formatted(Peer.MAX_OPEN_ASKS)));
    }
  }

  private final class Offer {
    private final List<Message.RemoteSlab> slabs = new ArrayList<>();
    private final List<Message.RemoteRange> stretches = new ArrayList<>();
    private final Map<Slab, Integer> indexes = new HashMap<>();

    void add(RequestHandler.Range range) {
      Extent extent = range.extent();
      Objects.checkFromIndexSize(range.offset(), range.length(), extent.length());
      Slab slab = extent.slab();
      add(slab, extent.address() - slab.address() + range.offset(), range.length());
    }

    void add(Slab slab, long offset, int length) {
      int index = indexes.computeIfAbsent(slab, first -> slabs.size());
      if (index == slabs.size()) {
        Registration known = Objects.requireNonNull(worker.registration(slab), "unregistered slab");
        slabs.add(
            new Message.RemoteSlab(
                known.id(), slab.kind(), slab.address(), slab.length(), known.remoteKey()));
      }
      stretches.add(new Message.RemoteRange(index, offset, length));
    }

    Message.MetadataResponse with(byte[] reply) {
      return new Message.MetadataResponse(reply, slabs, stretches);
    }
  }

  private final class Responder implements RequestHandler.Responder {
    private final Peer peer;
    private final long transfer;
    private final Message.MetadataRequest ask;

    Responder(Peer peer, long transfer, Message.MetadataRequest ask) {
      this.peer = peer;
      this.transfer = transfer;
      this.ask = ask;
    }

    @Override
    public long asker() {
      return peer.address.id();
    }

    @Override
    public boolean reaches(Slab slab) {
      return ask.kinds().contains(slab.kind()) && worker.registration(slab) != null;
    }

    @Override
    public void offer(byte[] reply, List<RequestHandler.Range> ranges, Runnable release) {
      worker.execute(
          () -> {
            if (nic == null || ranges.size() != 1 || !nic.suits(ranges.get(0), ask.overRdma())) {
              offerInPlace(reply, ranges, release);
              return;
            }
            nic.copy(
                ranges.get(0),
                (copy, giveBack) -> {
                  release.run();
                  lend(
                      new Message.MetadataResponse(reply, List.of(nic.slab()), List.of(copy)),
                      giveBack);
                },
                () -> offerInPlace(reply, ranges, release));
          });
    }

    private void offerInPlace(byte[] reply, List<RequestHandler.Range> ranges, Runnable release) {
      Offer offer = new Offer();
      try {
        ranges.forEach(offer::add);
      } catch (RuntimeException e) {
        release.run();
        peer.refuse(transfer, "it cannot offer its blocks: " + e);
        return;
      }
      lend(offer.with(reply), release);
    }

    private void lend(Message.MetadataResponse offer, Runnable release) {
      peer.offer(transfer, offer, release, System.nanoTime() + leaseNanos);
      onLease.run();
    }

    @Override
    public void refuse(String reason) {
      worker.execute(() -> peer.refuse(transfer, reason));
    }
  }
}
