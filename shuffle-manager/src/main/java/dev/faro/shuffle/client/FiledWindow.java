package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.faro.memory.Extent;
import dev.faro.memory.RawMemory;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.DirectoryEntry;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;

/**
 * Blocks from a map's files, where no store of Faro's answers. The reader does the owner's part: it
 * fetches the directory, chooses the segments that fit, and fetches those. Files have the same
 * segments as the store had, so a reader can change over within a block.
 *
 * <p>The choosing may run on a thread of Netty's, and the result publishes it. Files that are read
 * here are read by {@link #open}, with no deadline, as the sort shuffle reads them.
 */
final class FiledWindow extends Fetch {
  private final ReadTask task;
  private final NettyClient spark;
  private final Extent buffer;
  private final CompletableFuture<List<ByteBuffer>> result = new CompletableFuture<>();

  /** For each slice that the window reaches. Only read once the result is there. */
  private final List<Choice> choices = new ArrayList<>();

  private record Choice(List<DirectoryEntry> segments, int bytes, long nextCursor) {}

  /** Takes over the buffer. */
  FiledWindow(ReadTask task, Attempt attempt, List<PendingRange> asked, Extent buffer) {
    super(attempt, asked, (int) buffer.length());
    this.task = task;
    this.spark = task.routes.spark();
    this.buffer = buffer;
  }

  @Override
  CompletableFuture<?> start() {
    if (spark.readsHere(attempt.source())) {
      return CompletableFuture.completedFuture(null);
    }
    fetch();
    return result.orTimeout(task.routes.filesTimeout().toNanos(), NANOSECONDS);
  }

  private void fetch() {
    var unused =
        spark
            .fetchFiles(attempt.source(), asked.stream().map(this::directoryOf).toList(), result)
            .thenCompose(this::fetchSegments)
            .whenComplete(
                (segments, error) -> {
                  if (error == null) {
                    result.complete(segments);
                  } else {
                    result.completeExceptionally(error);
                  }
                });
  }

  private BlockId directoryOf(PendingRange map) {
    int partitions = task.listing.partitions();
    return entries(
        map,
        DirectoryEntry.directoryEntry(map.partition(), partitions),
        DirectoryEntry.directoryEntry(map.slice().endPartition() - 1, partitions) + 1);
  }

  private BlockId entries(PendingRange map, int start, int end) {
    return new ShuffleBlockBatchId(task.shuffleId, map.slice().mapId(), start, end);
  }

  private CompletableFuture<List<ByteBuffer>> fetchSegments(List<ByteBuffer> directories) {
    int nonceBytes = spark.encryption == null ? 0 : Encryption.NONCE_BYTES;
    List<BlockId> ids = new ArrayList<>();
    try {
      for (int i = 0, room = bytes; i < asked.size(); i++) {
        Choice choice =
            choose(
                asked.get(i).slice(), DirectoryEntry.readAll(directories.get(i), nonceBytes), room);
        choices.add(choice);
        room -= choice.bytes;
        if (choice.bytes > 0) {
          int first = choice.segments.get(0).entry();
          ids.add(entries(asked.get(i), first, first + choice.segments.size()));
        }
        if (choice.nextCursor != Cursor.END) {
          break;
        }
      }
    } catch (ProtocolException e) {
      return CompletableFuture.failedFuture(e);
    }
    return spark.fetchFiles(attempt.source(), ids, result);
  }

  private static Choice choose(FetchRequest.Slice slice, List<DirectoryEntry> directory, int room) {
    List<DirectoryEntry> segments = new ArrayList<>();
    int bytes = 0;
    for (DirectoryEntry segment : directory) {
      if (segment.cursor() >= slice.cursor()
          && Cursor.partition(segment.cursor()) < slice.endPartition()) {
        if (segment.length() > room - bytes) {
          return new Choice(segments, bytes, segment.cursor());
        }
        segments.add(segment);
        bytes += segment.length();
      }
    }
    return new Choice(segments, bytes, Cursor.END);
  }

  @Override
  Contents open() throws IOException {
    if (spark.readsHere(attempt.source())) {
      fetch();
    }
    var answers = resultOf(result, task.routes.filesTimeout()).iterator();
    Encryption encryption = spark.encryption;
    int end = 0;
    for (Choice choice : choices) {
      if (choice.bytes == 0) {
        continue;
      }
      ByteBuffer answer = answers.next();
      if (answer.remaining() != choice.bytes) {
        throw new ProtocolException("the index of a map's files does not match their directory");
      }
      ByteBuffer place = RawMemory.view(buffer.address() + end, choice.bytes);
      if (encryption == null) {
        place.put(answer);
      } else {
        DirectoryEntry first = choice.segments.get(0);
        encryption.streamOf(first.nonce()).apply(first.offset(), answer, place);
      }
      end += choice.bytes;
    }
    Counter.READ_FILES.add(end);
    task.routes.peers().announceFiles(attempt.source());
    return new Contents(
        new FetchResponse(
            choices.stream().mapToLong(Choice::nextCursor).toArray(),
            choices.stream().mapToInt(Choice::bytes).toArray()),
        List.of(new Chunk(buffer.address(), end)));
  }

  @Override
  public void close() {
    result.cancel(false);
    buffer.close();
  }
}
