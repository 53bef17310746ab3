package dev.faro.shuffle.server;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.NettyRequest;
import dev.faro.shuffle.storage.ReadLease;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.List;
import org.apache.spark.network.util.AbstractFileRegion;
import org.apache.spark.network.util.ByteArrayWritableChannel;
import org.jspecify.annotations.Nullable;

/** Sends a header and the bytes of a lease, once. The caller keeps the lease open. */
final class LeaseRegion extends AbstractFileRegion {
  private final ByteBuffer header;
  private final ReadLease lease;
  private int slice;
  private int sentOfSlice;
  private long sent;

  /** The current slice, if it had to be copied. A channel may take a few KiB at a time. */
  private @Nullable ByteBuffer copy;

  LeaseRegion(long nextCursor, ReadLease lease) {
    this.header = ByteBuffer.allocate(NettyRequest.HEADER_BYTES).putLong(0, nextCursor);
    this.lease = lease;
  }

  @Override
  public long position() {
    return 0;
  }

  @Override
  public long count() {
    return NettyRequest.HEADER_BYTES + lease.bytes();
  }

  @Override
  public long transferred() {
    return sent;
  }

  @Override
  public long transferTo(WritableByteChannel channel, long position) throws IOException {
    long before = sent;
    if (header.hasRemaining()) {
      sent += channel.write(header);
    }
    while (!header.hasRemaining() && slice < lease.slices().size()) {
      ReadLease.Slice current = lease.slices().get(slice);
      int step = send(current, channel);
      sent += step;
      sentOfSlice += step;
      if (sentOfSlice < current.length()) {
        break;
      }
      slice++;
      sentOfSlice = 0;
      copy = null;
    }
    return sent - before;
  }

  private int send(ReadLease.Slice current, WritableByteChannel channel) throws IOException {
    if (current.isTransferable()) {
      return Math.toIntExact(current.transferTo(sentOfSlice, channel));
    }
    if (copy == null) {
      // On the heap, because Spark may drop a region without releasing it.
      try (Scratch bytes = new Scratch(current.length())) {
        ReadLease.copy(List.of(current), bytes.address());
        copy = ByteBuffer.allocate(current.length());
        RawMemory.copy(bytes.address(), copy.array(), 0, current.length());
      }
    }
    return channel.write(copy);
  }

  @Override
  protected void deallocate() {}

  /** Returns the same bytes as a stream, for TLS, which cannot send a file region. */
  InputStream asStream() {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        if (sent == count()) {
          return -1;
        }
        ByteArrayWritableChannel channel =
            new ByteArrayWritableChannel(Math.min(length, available()));
        int step = (int) LeaseRegion.this.transferTo(channel, sent);
        System.arraycopy(channel.getData(), 0, bytes, offset, step);
        return step;
      }

      @Override
      public int available() {
        return (int) (count() - sent);
      }
    };
  }
}
