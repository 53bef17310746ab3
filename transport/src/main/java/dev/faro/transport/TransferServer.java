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
 * Answers peers' requests with locations in this worker's memory. Only the worker's thread may call
 * it. Its responders take calls from any thread, and queue them to the worker.
 */
final class TransferServer {
  private final UcxWorker worker;
  private final ProbePages pages;
  private final @Nullable NicMemory nic;
  private final long leaseNanos;
  private final Runnable onLease;
  private RequestHandler handler = (request, responder) -> responder.refuse("no handler is set");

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

  void serve(RequestHandler handler) {
    this.handler = handler;
  }

  void handleRequest(Peer peer, long transfer, Message.MetadataRequest request) {
    if (request.probe()) {
      ResponseBuilder response = new ResponseBuilder();
      for (MemoryKind kind : request.kinds()) {
        Slab page = pages.of(kind);
        if (page != null) {
          response.add(page, 0, ProbePages.BYTES);
        }
      }
      peer.send(transfer, response.build(new byte[0]));
    } else if (peer.admitRequest(transfer)) {
      handler.serve(request.request(), new Responder(peer, transfer, request));
    } else {
      String reason = "one peer may have %d requests open; lower spark.reducer.maxSizeInFlight";
      peer.send(transfer, new Message.Refusal(reason.formatted(Peer.MAX_OPEN_REQUESTS)));
    }
  }

  private final class ResponseBuilder {
    private final List<Message.RemoteSlab> slabs = new ArrayList<>();
    private final List<Message.RemoteRange> ranges = new ArrayList<>();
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
        Registration registration =
            Objects.requireNonNull(worker.registration(slab), "unregistered slab");
        slabs.add(
            new Message.RemoteSlab(
                registration.id(),
                slab.kind(),
                slab.address(),
                slab.length(),
                registration.remoteKey()));
      }
      ranges.add(new Message.RemoteRange(index, offset, length));
    }

    Message.MetadataResponse build(byte[] reply) {
      return new Message.MetadataResponse(reply, slabs, ranges);
    }
  }

  private final class Responder implements RequestHandler.Responder {
    private final Peer peer;
    private final long transfer;
    private final Message.MetadataRequest request;

    Responder(Peer peer, long transfer, Message.MetadataRequest request) {
      this.peer = peer;
      this.transfer = transfer;
      this.request = request;
    }

    @Override
    public long peerId() {
      return peer.address.id();
    }

    @Override
    public boolean reaches(Slab slab) {
      return request.kinds().contains(slab.kind()) && worker.registration(slab) != null;
    }

    @Override
    public void respond(byte[] reply, List<RequestHandler.Range> ranges, Runnable release) {
      worker.execute(
          () -> {
            if (nic == null
                || ranges.size() != 1
                || !nic.accepts(ranges.get(0), request.overRdma())) {
              respondInPlace(reply, ranges, release);
              return;
            }
            nic.copy(
                ranges.get(0),
                (copy, freeSlot) -> {
                  release.run();
                  respond(
                      new Message.MetadataResponse(reply, List.of(nic.slab()), List.of(copy)),
                      freeSlot);
                },
                () -> respondInPlace(reply, ranges, release));
          });
    }

    private void respondInPlace(byte[] reply, List<RequestHandler.Range> ranges, Runnable release) {
      ResponseBuilder response = new ResponseBuilder();
      try {
        ranges.forEach(response::add);
      } catch (RuntimeException e) {
        release.run();
        peer.refuse(transfer, "its blocks cannot be served: " + e);
        return;
      }
      respond(response.build(reply), release);
    }

    private void respond(Message.MetadataResponse response, Runnable release) {
      peer.respond(transfer, response, release, leaseNanos);
      onLease.run();
    }

    @Override
    public void refuse(String reason) {
      worker.execute(() -> peer.refuse(transfer, reason));
    }
  }
}
