package dev.faro.shuffle.client.source;

import dev.faro.shuffle.client.FetchResult;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.CorruptBlockException;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.DirectoryEntry;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import java.util.ArrayList;
import java.util.List;

/** Converts between device bytes and the pages that hold them in shuffle files. */
final class FilePages {
  private FilePages() {}

  static FrameRange covering(ByteRange range, int partitions) {
    return new FrameRange(
        range.mapId(),
        Cursor.of(DirectoryEntry.partitionOfPage(range.position(), partitions), 0),
        DirectoryEntry.partitionOfPage(range.end() - 1, partitions) + 1);
  }

  /** Verifies the first pages of a range, and returns the bytes of the range that they hold. */
  static FetchResult extract(
      int shuffleId, ByteRange range, int partitions, FetchResult.Chunk pages)
      throws CorruptBlockException {
    List<FetchResult.Chunk> chunks = new ArrayList<>();
    long position = range.position();
    long end = pages.address() + pages.length();
    for (long page = pages.address(); page < end; page += Frame.length(page)) {
      if (!Frame.isIntact(page, end - page)) {
        throw new CorruptBlockException(range.mapId(), "fails its checksum");
      }
      long offset = position % DirectoryEntry.PAGE_BYTES;
      long bytes = Math.min(Frame.storedBytes(page) - offset, range.end() - position);
      if (Frame.shuffleId(page) != shuffleId
          || Frame.mapId(page) != range.mapId()
          || Frame.partition(page) != DirectoryEntry.partitionOfPage(position, partitions)
          || bytes <= 0) {
        throw new CorruptBlockException(range.mapId(), "belongs elsewhere");
      }
      chunks.add(new FetchResult.Chunk(Frame.payload(page) + offset, (int) bytes));
      position += bytes;
    }
    long cursor =
        chunks.isEmpty() ? Cursor.MISSING : position == range.end() ? Cursor.END : position;
    return new FetchResult(FetchResponse.of(cursor, (int) (position - range.position())), chunks);
  }
}
