package dev.faro.shuffle.format;

import dev.faro.memory.RawMemory;
import java.util.zip.CRC32C;
import org.apache.spark.unsafe.Platform;

/**
 * Reads and writes a piece at a host address. A block is its pieces' payloads, in sequence; a
 * record may span pieces. Numbers are little-endian.
 *
 * <pre>
 *  0  u32  CRC32C of all that follows, payload included
 *  4  u32  shuffle id
 *  8  u64  map id
 * 16  u32  partition
 * 20  u32  sequence: how many pieces of the block come before this one
 * 24  u32  payload length as stored
 * 28  u24  payload length when expanded
 * 31  u8   version in the high four bits, codec in the low four
 * 32       payload
 * </pre>
 *
 * Believe no field before {@link #isIntact}.
 */
@SuppressWarnings("EnumOrdinal") // VERSION pins the order of the codecs.
public final class Piece {
  public static final int HEADER_BYTES = 32;
  public static final int MAX_PAYLOAD_BYTES = 256 << 10;
  public static final int MAX_BYTES = HEADER_BYTES + MAX_PAYLOAD_BYTES;

  private static final int VERSION = 1;
  private static final int SHUFFLE = 4;
  private static final int MAP = 8;
  private static final int PARTITION = 16;
  private static final int SEQUENCE = 20;
  private static final int STORED = 24;
  private static final int FORM = 28;
  private static final Codec[] CODECS = Codec.values();

  private Piece() {}

  /** Writes the first part of a header. {@link #seal} writes the rest. */
  public static void identify(long piece, int shuffleId, long mapId, int partition, int sequence) {
    Platform.putInt(null, piece + SHUFFLE, shuffleId);
    Platform.putLong(null, piece + MAP, mapId);
    Platform.putInt(null, piece + PARTITION, partition);
    Platform.putInt(null, piece + SEQUENCE, sequence);
  }

  /** Completes a piece whose identity and payload are in place, and returns its length. */
  public static int seal(long piece, Codec codec, int storedBytes, int rawBytes) {
    Platform.putInt(null, piece + STORED, storedBytes);
    Platform.putInt(null, piece + FORM, VERSION << 28 | codec.ordinal() << 24 | rawBytes);
    Platform.putInt(null, piece, checksum(piece));
    return length(piece);
  }

  /** Whether a whole, unharmed piece starts here. Reads no more than {@code availableBytes}. */
  public static boolean isIntact(long piece, long availableBytes) {
    return isWellFormed(piece, availableBytes) && Platform.getInt(null, piece) == checksum(piece);
  }

  /** Whether the header's lengths are safe to read by. */
  public static boolean isWellFormed(long piece, long availableBytes) {
    if (availableBytes < HEADER_BYTES) {
      return false;
    }
    int form = Platform.getInt(null, piece + FORM);
    int stored = storedBytes(piece);
    int raw = rawBytes(piece);
    return form >>> 28 == VERSION
        && (form >>> 24 & 15) < CODECS.length
        && stored > 0
        && stored <= availableBytes - HEADER_BYTES
        && raw <= MAX_PAYLOAD_BYTES
        && (codec(piece).isCompressed() ? stored < raw : stored == raw);
  }

  private static int checksum(long piece) {
    CRC32C crc = new CRC32C();
    crc.update(RawMemory.view(piece + SHUFFLE, length(piece) - SHUFFLE));
    return (int) crc.getValue();
  }

  public static int shuffleId(long piece) {
    return Platform.getInt(null, piece + SHUFFLE);
  }

  public static long mapId(long piece) {
    return Platform.getLong(null, piece + MAP);
  }

  public static int partition(long piece) {
    return Platform.getInt(null, piece + PARTITION);
  }

  public static int sequence(long piece) {
    return Platform.getInt(null, piece + SEQUENCE);
  }

  public static int storedBytes(long piece) {
    return Platform.getInt(null, piece + STORED);
  }

  public static int rawBytes(long piece) {
    return Platform.getInt(null, piece + FORM) & 0xffffff;
  }

  public static Codec codec(long piece) {
    return CODECS[Platform.getInt(null, piece + FORM) >>> 24 & 15];
  }

  public static long payload(long piece) {
    return piece + HEADER_BYTES;
  }

  public static int length(long piece) {
    return HEADER_BYTES + storedBytes(piece);
  }
}
