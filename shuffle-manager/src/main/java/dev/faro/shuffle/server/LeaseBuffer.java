package dev.faro.shuffle.server;

import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.NettyRequest;
import dev.faro.shuffle.storage.Selection;
import dev.faro.shuffle.storage.StoredShuffle;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a {@link NettyRequest}, sent from where it lies. Spark makes all of a request's
 * buffers at once and may drop them unreleased, so the lease begins only when Spark starts to send.
 */
final class LeaseBuffer extends ManagedBuffer {
  private final StoredShuffle shuffle;
  private final NettyRequest request;
  private @Nullable Selection selection;
  private long nextCursor;
  private int holders = 1;

  LeaseBuffer(StoredShuffle shuffle, NettyRequest request) {
    this.shuffle = shuffle;
    this.request = request;
  }

  private synchronized LeaseRegion open() {
    if (holders <= 0) {
      throw new IllegalStateException("The buffer was released");
    }
    if (selection == null) {
      selection = new Selection(request.limitBytes());
      FetchRequest.Slice slice = request.slice();
      nextCursor =
          shuffle.select(
              slice.mapId(),
              slice.cursor(),
              slice.endPartition(),
              request.wholeBlocks(),
              selection);
    }
    return new LeaseRegion(nextCursor, selection);
  }

  /** Spark also asks after the release, for its accounts. */
  @Override
  public synchronized long size() {
    return selection == null
        ? open().count()
        : NettyRequest.HEADER_BYTES + (long) selection.bytes();
  }

  @Override
  public Object convertToNetty() {
    return open();
  }

  /** Overrides a method that Spark 4 adds. */
  public Object convertToNettyForSsl() {
    return createInputStream();
  }

  @Override
  public InputStream createInputStream() {
    return open().asStream();
  }

  @Override
  public ByteBuffer nioByteBuffer() throws IOException {
    byte[] bytes = new byte[(int) size()];
    createInputStream().readNBytes(bytes, 0, bytes.length);
    return ByteBuffer.wrap(bytes);
  }

  @Override
  public synchronized ManagedBuffer retain() {
    holders++;
    return this;
  }

  @Override
  public synchronized ManagedBuffer release() {
    if (--holders == 0 && selection != null) {
      selection.close();
    }
    return this;
  }
}
