package dev.faro.shuffle.server;

import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.NettyRequest;
import dev.faro.shuffle.storage.ReadLease;
import dev.faro.shuffle.storage.StoredShuffle;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The response to a {@link NettyRequest}, sent straight from the store. Spark makes all of a
 * request's buffers at once and may drop them unreleased, so the lease begins only when Spark
 * starts to send.
 */
final class LeaseBuffer extends ManagedBuffer {
  private final StoredShuffle shuffle;
  private final NettyRequest request;
  private @Nullable ReadLease lease;
  private long nextCursor;
  private int references = 1;

  LeaseBuffer(StoredShuffle shuffle, NettyRequest request) {
    this.shuffle = shuffle;
    this.request = request;
  }

  private synchronized LeaseRegion open() {
    if (references <= 0) {
      throw new IllegalStateException("The buffer was released");
    }
    if (lease == null) {
      lease = new ReadLease(request.maxBytes());
      nextCursor = shuffle.lease(request.range(), request.wholeBlocks(), lease);
      if (!isIntact(lease)) {
        lease.close();
        lease = new ReadLease(0);
        nextCursor = Cursor.MISSING;
      }
    }
    return new LeaseRegion(nextCursor, lease);
  }

  /** Verifies the leased bytes. On failure, the store logs the cause. */
  private static boolean isIntact(ReadLease leased) {
    try {
      for (ReadLease.Slice slice : leased.slices()) {
        slice.verify();
      }
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Also works after the release, when Spark calls it for its accounting. */
  @Override
  public synchronized long size() {
    return lease == null ? open().count() : NettyRequest.HEADER_BYTES + lease.bytes();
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
    references++;
    return this;
  }

  @Override
  public synchronized ManagedBuffer release() {
    if (--references == 0 && lease != null) {
      lease.close();
    }
    return this;
  }
}
