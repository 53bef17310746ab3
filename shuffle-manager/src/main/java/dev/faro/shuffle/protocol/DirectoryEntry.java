package dev.faro.shuffle.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * One entry of the directory in a map's shuffle files: the data file and index file that Spark's
 * shuffle service serves, and that Spark migrates. Spark can only return the bytes between two
 * offsets of the index, so the index has a slot for each segment, and a reader first fetches the
 * directory entries that say which slots it needs. With P partitions:
 *
 * <pre>
 * data file   all segments, in order of partition; then their entries, in the same order
 * index slot  0 to P-1      nothing; the offsets fall, so each length is negative
 *             P             nothing; the offsets jump to the directory here
 *             P+1 to 2P     the entries of partitions 0 to P-1
 *             2P+1          the entries of all pages
 *             2P+2          nothing; the offsets start over here
 *             2P+3 onwards  one segment each
 * </pre>
 *
 * Slots 0 to P-1 are those that the sort shuffle's block ids select. A reader that fetches by such
 * an id cannot decode Faro's bytes, and might take an empty block for one without records. Spark
 * fails every read of a negative length, even in the shuffle service.
 *
 * <p>The bytes of device blocks follow the last partition as <em>pages</em>. Page n is the one
 * frame of partition P+n, and holds the bytes from position n * {@link #PAGE_BYTES} on. An entry,
 * in big-endian numbers:
 *
 * <pre>
 * i64 cursor, u8 ends its block, i32 index slot, i64 offset, i32 length, nonce, u32 CRC32C
 * </pre>
 *
 * @param nonce of the file's key stream; empty without I/O encryption
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record DirectoryEntry(
    long cursor, boolean endsBlock, int slot, long offset, int length, byte[] nonce) {
  public static final int PAGE_BYTES = Frame.MAX_PAYLOAD_BYTES;

  private static final int FIXED_BYTES = 29;

  public static int encodedBytes(int nonceBytes) {
    return FIXED_BYTES + nonceBytes;
  }

  /** Returns the index slot that holds the entries of a partition, or of a page. */
  public static int directorySlot(int partition, int partitions) {
    return partitions + 1 + Math.min(partition, partitions);
  }

  public static int firstSegmentSlot(int partitions) {
    return 2 * partitions + 3;
  }

  public static int partitionOfPage(long position, int partitions) {
    return Math.toIntExact(partitions + position / PAGE_BYTES);
  }

  public void writeTo(ByteBuffer out) {
    int start = out.position();
    out.putLong(cursor).put((byte) (endsBlock ? 1 : 0)).putInt(slot).putLong(offset);
    out.putInt(length).put(nonce);
    out.putInt(checksum(out, start));
  }

  /** Reads the entries of whole blocks that follow each other. */
  public static List<DirectoryEntry> readAll(ByteBuffer in, int nonceBytes)
      throws ProtocolException {
    if (in.remaining() % encodedBytes(nonceBytes) != 0) {
      throw damaged();
    }
    List<DirectoryEntry> segments = new ArrayList<>();
    while (in.hasRemaining()) {
      int start = in.position();
      DirectoryEntry segment =
          new DirectoryEntry(
              in.getLong(),
              in.get() != 0,
              in.getInt(),
              in.getLong(),
              in.getInt(),
              new byte[nonceBytes]);
      in.get(segment.nonce);
      if (checksum(in, start) != in.getInt()
          || segment.length <= 0
          || segment.length > Frame.MAX_BYTES
          || (!segments.isEmpty() && segment.slot != segments.get(0).slot + segments.size())
          || (!in.hasRemaining() && !segment.endsBlock)) {
        throw damaged();
      }
      segments.add(segment);
    }
    return segments;
  }

  private static int checksum(ByteBuffer buffer, int start) {
    CRC32C crc = new CRC32C();
    crc.update(buffer.slice(start, buffer.position() - start));
    return (int) crc.getValue();
  }

  private static ProtocolException damaged() {
    return new ProtocolException("the directory of a map's files is damaged");
  }
}
