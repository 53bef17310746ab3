package dev.faro.shuffle.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * One line of the directory in a map's <em>filed</em> output: the data file and index file that
 * Spark's shuffle service serves, and that Spark migrates. Spark can only return the bytes between
 * two offsets of the index, so the index has an entry for each segment, and a reader first fetches
 * the directory lines that say which ones it needs. With P partitions:
 *
 * <pre>
 * data file    all segments, in order of partition; then their lines, in the same order
 * index entry  0 to P-1      nothing; the offsets fall, so each length is negative
 *              P             nothing; the offsets jump to the lines here
 *              P+1 to 2P     the lines of partitions 0 to P-1
 *              2P+1          the lines of all pages
 *              2P+2          nothing; the offsets start over here
 *              2P+3 onwards  one segment each
 * </pre>
 *
 * Entries 0 to P-1 are those that the sort shuffle's block ids select. A reader that fetches by
 * such an id cannot decode Faro's bytes, and might take an empty block for one without records.
 * Spark fails every read of a negative length, even in the shuffle service.
 *
 * <p>The bytes of device blocks follow the last partition as <em>pages</em>. Page n is the one
 * frame of partition P+n, and holds what lies from position n * {@link #PAGE_BYTES} on. A line, in
 * big-endian numbers:
 *
 * <pre>
 * i64 cursor, u8 ends its block, i32 index entry, i64 offset, i32 length, nonce, u32 CRC32C
 * </pre>
 *
 * @param nonce of the file's key stream; empty without I/O encryption
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record DirectoryEntry(
    long cursor, boolean endsBlock, int entry, long offset, int length, byte[] nonce) {
  public static final int PAGE_BYTES = Frame.MAX_PAYLOAD_BYTES;

  private static final int FIXED_BYTES = 29;

  public static int lineBytes(int nonceBytes) {
    return FIXED_BYTES + nonceBytes;
  }

  /** The index entry that holds a partition's lines, or a page's. */
  public static int directoryEntry(int partition, int partitions) {
    return partitions + 1 + Math.min(partition, partitions);
  }

  public static int firstSegmentEntry(int partitions) {
    return 2 * partitions + 3;
  }

  public static int partitionOfPage(long position, int partitions) {
    return Math.toIntExact(partitions + position / PAGE_BYTES);
  }

  public void writeTo(ByteBuffer out) {
    int start = out.position();
    out.putLong(cursor).put((byte) (endsBlock ? 1 : 0)).putInt(entry).putLong(offset);
    out.putInt(length).put(nonce);
    out.putInt(checksum(out, start));
  }

  /** Reads the lines of whole blocks that follow each other. */
  public static List<DirectoryEntry> readAll(ByteBuffer in, int nonceBytes)
      throws ProtocolException {
    if (in.remaining() % lineBytes(nonceBytes) != 0) {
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
          || (!segments.isEmpty() && segment.entry != segments.get(0).entry + segments.size())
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
