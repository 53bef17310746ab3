package dev.faro.shuffle.server;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.ChunkTable;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.FrameRange;
import dev.faro.shuffle.protocol.LinkCompression;
import dev.faro.shuffle.protocol.NettyRequest;
import dev.faro.shuffle.storage.ReadLease;
import dev.faro.shuffle.storage.StoredShuffle;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Builds the response to a {@link NettyRequest} that names a codec. */
final class CompressedResponse {
  private CompressedResponse() {}

  static ByteBuffer of(StoredShuffle shuffle, NettyRequest request) {
    try (ReadLease lease = new ReadLease(request.maxBytes())) {
      long cursor = shuffle.lease(request.range(), request.wholeBlocks(), lease);
      int length = (int) lease.bytes();
      FetchResponse response = FetchResponse.of(cursor, length);
      if (length == 0) {
        return withHeader(response);
      }
      try (Scratch copy = new Scratch(length)) {
        lease.copyTo(copy.address());
        boolean framed = request.range() instanceof FrameRange;
        ChunkTable table =
            LinkCompression.compress(copy.address(), length, framed, request.codec());
        ByteBuffer bytes = withHeader(response.with(table));
        int start = bytes.limit() - table.sentBytes();
        return bytes.put(start, RawMemory.view(copy.address(), length), 0, table.sentBytes());
      }
    } catch (IOException e) {
      // The store has logged why it cannot read the bytes.
      return withHeader(FetchResponse.of(Cursor.MISSING, 0));
    }
  }

  /** Leaves room for the compressed bytes after the header. */
  private static ByteBuffer withHeader(FetchResponse response) {
    byte[] header = response.encode();
    return ByteBuffer.allocate(Integer.BYTES + header.length + response.chunks().sentBytes())
        .putInt(header.length)
        .put(header)
        .clear();
  }
}
