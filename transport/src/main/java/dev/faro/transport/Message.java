package dev.faro.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.memory.MemoryKind;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * One active message. Numbers are big-endian, and {@code bytes} is a u32 length and that many.
 *
 * <pre>
 * message    u8 version, u64 sender, u64 receiver, u64 transfer, u8 type, body, u32 CRC32C
 * 0 request  u8 flags (1 probe, 2 over RDMA), u8 a bit for each memory kind that may be served,
 *            bytes sender's address, bytes request
 * 1 response bytes reply,
 *            u32 count of (u32 slab id, u8 memory kind, u64 address, u64 length, bytes rkey),
 *            u32 count of (u32 index of slab above, u64 offset in it, u32 length)
 * 2 refusal  bytes reason, in UTF-8
 * 3 release  u8 1 if the server must confirm
 * 4 released u8 1 if the lease had not expired
 * 5 renewal  nothing; like any message, it renews all of the sender's leases
 * 6 inquiry  u8 1 if the client asks, which is answered only if the transfer is unknown: to a
 *            client as by an expired lease, and to a server by a release
 * </pre>
 *
 * Decoding checks that each range of a response lies within its slab.
 */
// Messages are never compared, and VERSION fixes the order of the enums.
@SuppressWarnings({"ArrayRecordComponent", "EnumOrdinal"})
record Message(long sender, long receiver, long transfer, Body body) {
  static final int VERSION = 2;

  sealed interface Body {}

  /**
   * Requests the addresses and remote keys of some data.
   *
   * @param probe whether it requests the probe page, bypassing the request handler
   * @param overRdma whether the client's gets of host memory use RDMA
   */
  record MetadataRequest(
      boolean probe, boolean overRdma, Set<MemoryKind> kinds, byte[] address, byte[] request)
      implements Body {}

  record MetadataResponse(byte[] reply, List<RemoteSlab> slabs, List<RemoteRange> ranges)
      implements Body {}

  record Refusal(String reason) implements Body {}

  record Release(boolean confirm) implements Body {}

  record Released(boolean wasLive) implements Body {}

  record Renewal() implements Body {}

  /** Asks whether the other end still knows of a transfer that is taking long. */
  record Inquiry(boolean byClient) implements Body {}

  record RemoteSlab(int id, MemoryKind kind, long address, long length, byte[] remoteKey) {}

  record RemoteRange(int slabIndex, long offset, int length) {}

  byte[] encode() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeByte(VERSION);
      out.writeLong(sender);
      out.writeLong(receiver);
      out.writeLong(transfer);
      if (body instanceof MetadataRequest request) {
        out.writeByte(0);
        out.writeByte((request.probe ? 1 : 0) | (request.overRdma ? 2 : 0));
        out.writeByte(request.kinds.stream().mapToInt(kind -> 1 << kind.ordinal()).sum());
        write(out, request.address);
        write(out, request.request);
      } else if (body instanceof MetadataResponse response) {
        out.writeByte(1);
        write(out, response);
      } else if (body instanceof Refusal refusal) {
        out.writeByte(2);
        write(out, refusal.reason.getBytes(UTF_8));
      } else if (body instanceof Release release) {
        out.writeByte(3);
        out.writeBoolean(release.confirm);
      } else if (body instanceof Released released) {
        out.writeByte(4);
        out.writeBoolean(released.wasLive);
      } else if (body instanceof Inquiry inquiry) {
        out.writeByte(6);
        out.writeBoolean(inquiry.byClient);
      } else {
        out.writeByte(5);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return CrcTrailer.add(bytes.toByteArray());
  }

  private static void write(DataOutputStream out, MetadataResponse response) throws IOException {
    write(out, response.reply);
    out.writeInt(response.slabs.size());
    for (RemoteSlab slab : response.slabs) {
      out.writeInt(slab.id);
      out.writeByte(slab.kind.ordinal());
      out.writeLong(slab.address);
      out.writeLong(slab.length);
      write(out, slab.remoteKey);
    }
    out.writeInt(response.ranges.size());
    for (RemoteRange range : response.ranges) {
      out.writeInt(range.slabIndex);
      out.writeLong(range.offset);
      out.writeInt(range.length);
    }
  }

  private static void write(DataOutputStream out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  static Message decode(byte[] bytes) throws ProtocolException {
    ByteBuffer in = CrcTrailer.remove(bytes);
    if (in == null) {
      throw new ProtocolException("it fails its checksum");
    }
    try {
      int version = in.get();
      require(
          version == VERSION, "it is of another version of Faro; give all executors the same jar");
      Message message = new Message(in.getLong(), in.getLong(), in.getLong(), readBody(in));
      require(!in.hasRemaining(), "it is too long");
      return message;
    } catch (BufferUnderflowException e) {
      throw new ProtocolException("it is truncated");
    }
  }

  private static Body readBody(ByteBuffer in) throws ProtocolException {
    return switch (in.get()) {
      case 0 -> readRequest(in);
      case 1 -> readResponse(in);
      case 2 -> new Refusal(new String(read(in), UTF_8));
      case 3 -> new Release(in.get() == 1);
      case 4 -> new Released(in.get() == 1);
      case 5 -> new Renewal();
      case 6 -> new Inquiry(in.get() == 1);
      default -> throw new ProtocolException("its type is unknown");
    };
  }

  private static MetadataRequest readRequest(ByteBuffer in) throws ProtocolException {
    int flags = in.get();
    int bits = in.get();
    Set<MemoryKind> kinds = EnumSet.allOf(MemoryKind.class);
    kinds.removeIf(kind -> (bits >> kind.ordinal() & 1) == 0);
    return new MetadataRequest(
        (flags & 1) != 0, (flags & 2) != 0, kinds, readNonEmpty(in), read(in));
  }

  private static MetadataResponse readResponse(ByteBuffer in) throws ProtocolException {
    byte[] reply = read(in);
    List<RemoteSlab> slabs = new ArrayList<>();
    for (int left = readCount(in); left > 0; left--) {
      var slab =
          new RemoteSlab(in.getInt(), readKind(in), in.getLong(), in.getLong(), readNonEmpty(in));
      require(slab.length > 0, "a slab is empty");
      slabs.add(slab);
    }
    List<RemoteRange> ranges = new ArrayList<>();
    for (int left = readCount(in); left > 0; left--) {
      RemoteRange range = new RemoteRange(in.getInt(), in.getLong(), in.getInt());
      require(
          range.slabIndex >= 0
              && range.slabIndex < slabs.size()
              && range.offset >= 0
              && range.length > 0
              && range.offset <= slabs.get(range.slabIndex).length - range.length,
          "a range lies outside its slab");
      ranges.add(range);
    }
    return new MetadataResponse(reply, slabs, ranges);
  }

  private static int readCount(ByteBuffer in) throws ProtocolException {
    int count = in.getInt();
    require(count >= 0 && count <= in.remaining(), "a length runs past its end");
    return count;
  }

  private static byte[] read(ByteBuffer in) throws ProtocolException {
    byte[] bytes = new byte[readCount(in)];
    in.get(bytes);
    return bytes;
  }

  private static byte[] readNonEmpty(ByteBuffer in) throws ProtocolException {
    byte[] bytes = read(in);
    require(bytes.length > 0, "an address or key is empty");
    return bytes;
  }

  private static MemoryKind readKind(ByteBuffer in) throws ProtocolException {
    int index = in.get();
    require(index >= 0 && index < MemoryKind.values().length, "a memory kind is unknown");
    return MemoryKind.values()[index];
  }

  private static void require(boolean condition, String error) throws ProtocolException {
    if (!condition) {
      throw new ProtocolException(error);
    }
  }
}
