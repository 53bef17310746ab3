package dev.faro.shuffle.client.source;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.Attempt;
import dev.faro.shuffle.client.BlockSource;
import dev.faro.shuffle.client.Fetch;
import dev.faro.shuffle.client.FetchResult;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.DirectoryEntry;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.FrameRange;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;

/**
 * Reads a map's shuffle files, where no Faro executor serves them. The reader does the server's
 * work: it fetches the directory, chooses the segments that fit, and fetches those. Files have the
 * same segments as the store had, so a reader can change to them within a block.
 *
 * <p>Device bytes are in the files as pages, which are frames. A request for them has one range.
 */
public record FileSource(NettyClient netty, LogOnce log) implements BlockSource {
  @Override
  public Fetch start(Attempt attempt, FetchRequest request, List<Target> into) {
    FileFetch fetch = new FileFetch(attempt, request, into.get(0).address());
    if (!fetch.readsHere) {
      fetch.start();
    }
    return fetch;
  }

  /** The segments of one range that fit, and where the rest of the range starts. */
  private record Choice(List<DirectoryEntry> segments, int bytes, long nextCursor) {
    static Choice of(FrameRange range, List<DirectoryEntry> directory, int room) {
      List<DirectoryEntry> segments = new ArrayList<>();
      int bytes = 0;
      for (DirectoryEntry segment : directory) {
        if (segment.cursor() >= range.cursor()
            && Cursor.partition(segment.cursor()) < range.endPartition()) {
          if (segment.length() > room - bytes) {
            return new Choice(segments, bytes, segment.cursor());
          }
          segments.add(segment);
          bytes += segment.length();
        }
      }
      return new Choice(segments, bytes, Cursor.END);
    }
  }

  /** Files on this host are read by {@link #result} with no deadline, as the sort shuffle does. */
  private final class FileFetch implements Fetch {
    private final Attempt attempt;
    private final FetchRequest request;
    private final List<FrameRange> ranges;
    private final long buffer;
    private final boolean readsHere;
    private final CompletableFuture<List<ByteBuffer>> segments = new CompletableFuture<>();

    /** Written by one of Netty's threads, and read only once the segments are here. */
    private final List<Choice> choices = new ArrayList<>();

    FileFetch(Attempt attempt, FetchRequest request, long buffer) {
      this.attempt = attempt;
      this.request = request;
      this.buffer = buffer;
      this.readsHere = netty.readsHere(attempt.location());
      this.ranges =
          request.ranges().stream()
              .map(
                  range ->
                      range instanceof ByteRange bytes
                          ? FilePages.covering(bytes, attempt.partitions())
                          : (FrameRange) range)
              .toList();
    }

    void start() {
      var unused =
          netty
              .fetchFiles(
                  attempt.location(), ranges.stream().map(this::directoryOf).toList(), segments)
              .thenCompose(this::fetchSegments)
              .whenComplete(
                  (fetched, error) -> {
                    if (error == null) {
                      attempt.link().recordArrival(System.nanoTime());
                      segments.complete(fetched);
                    } else {
                      segments.completeExceptionally(error);
                    }
                  });
    }

    private BlockId directoryOf(FrameRange range) {
      return slots(
          range,
          DirectoryEntry.directorySlot(Cursor.partition(range.cursor()), attempt.partitions()),
          DirectoryEntry.directorySlot(range.endPartition() - 1, attempt.partitions()) + 1);
    }

    private BlockId slots(FrameRange range, int start, int end) {
      return new ShuffleBlockBatchId(request.shuffleId(), range.mapId(), start, end);
    }

    private CompletableFuture<List<ByteBuffer>> fetchSegments(List<ByteBuffer> directories) {
      int nonceBytes = netty.encryption == null ? 0 : Encryption.NONCE_BYTES;
      List<BlockId> ids = new ArrayList<>();
      try {
        for (int i = 0, room = request.maxBytes(); i < ranges.size(); i++) {
          Choice choice =
              Choice.of(
                  ranges.get(i), DirectoryEntry.readAll(directories.get(i), nonceBytes), room);
          choices.add(choice);
          room -= choice.bytes;
          if (choice.bytes > 0) {
            int first = choice.segments.get(0).slot();
            ids.add(slots(ranges.get(i), first, first + choice.segments.size()));
          }
          if (choice.nextCursor != Cursor.END) {
            break;
          }
        }
      } catch (ProtocolException e) {
        return CompletableFuture.failedFuture(e);
      }
      return netty.fetchFiles(attempt.location(), ids, segments);
    }

    @Override
    public CompletableFuture<?> arrival() {
      return readsHere ? CompletableFuture.completedFuture(null) : segments;
    }

    @Override
    public FetchResult result() throws IOException {
      if (readsHere) {
        start();
      }
      FetchResult.Chunk frames = new FetchResult.Chunk(buffer, copyToBuffer(Fetch.join(segments)));
      Counter.READ_FILES.addForShuffle(request.shuffleId(), frames.length());
      if (log.isNew(FileSource.class)) {
        log.inform(
            FileSource.class,
            "reads blocks from the files of executors that have left, first from "
                + attempt.location().hostPort());
      }
      if (request.ranges().get(0) instanceof ByteRange bytes) {
        return FilePages.extract(request.shuffleId(), bytes, attempt.partitions(), frames);
      }
      return new FetchResult(
          new FetchResponse(
              choices.stream().mapToLong(Choice::nextCursor).toArray(),
              choices.stream().mapToInt(Choice::bytes).toArray()),
          List.of(frames));
    }

    /** Copies the segments to the receive buffer, decrypted, and returns their length. */
    private int copyToBuffer(List<ByteBuffer> fetched) throws ProtocolException {
      Encryption encryption = netty.encryption;
      int next = 0;
      int end = 0;
      for (Choice choice : choices) {
        if (choice.bytes == 0) {
          continue;
        }
        ByteBuffer bytes = fetched.get(next++);
        if (bytes.remaining() != choice.bytes) {
          throw new ProtocolException("the index of a map's files does not match their directory");
        }
        ByteBuffer target = RawMemory.view(buffer + end, choice.bytes);
        if (encryption == null) {
          target.put(bytes);
        } else {
          DirectoryEntry first = choice.segments.get(0);
          encryption.streamOf(first.nonce()).apply(first.offset(), bytes, target);
        }
        end += choice.bytes;
      }
      return end;
    }

    @Override
    public CompletableFuture<?> close() {
      segments.cancel(false);
      return segments;
    }
  }
}
