package dev.faro.shuffle.protocol;

import dev.faro.memory.RawMemory;
import java.util.zip.CRC32C;
import org.apache.spark.unsafe.Platform;

/**
 * Reads and writes a frame at a host address. A block is its frames' payloads, in sequence; a
 * record may cross frames. Numbers are little-endian.
 *
 * <pre>
 *  0  u32  CRC32C of all that follows, payload included
 *  4  u32  shuffle id
 *  8  u64  map id
 * 16  u32  partition
 * 20  u32  sequence: how many frames of the block come before this one
 * 24  u32  payload length as stored
 * 28  u24  payload length uncompressed
 * 31  u8   version in the high four bits, codec in the low four
 * 32       payload
 * </pre>
 *
 * Trust no field until {@link #isIntact} has passed.
 */
@SuppressWarnings("EnumOrdinal") // VERSION pins the order of the codecs.
public final class Frame {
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

  private Frame() {}

  /** Writes the first part of a header. {@link #finish} writes the rest. */
  public static void identify(long frame, int shuffleId, long mapId, int partition, int sequence) {
    Platform.putInt(null, frame + SHUFFLE, shuffleId);
    Platform.putLong(null, frame + MAP, mapId);
    Platform.putInt(null, frame + PARTITION, partition);
    Platform.putInt(null, frame + SEQUENCE, sequence);
  }

  /** Completes a frame whose identity and payload are in place, and returns its length. */
  public static int finish(long frame, Codec codec, int storedBytes, int rawBytes) {
    Platform.putInt(null, frame + STORED, storedBytes);
    Platform.putInt(null, frame + FORM, VERSION << 28 | codec.ordinal() << 24 | rawBytes);
    Platform.putInt(null, frame, checksum(frame));
    return length(frame);
  }

  /** Whether a whole frame with a valid checksum starts here, within {@code availableBytes}. */
  public static boolean isIntact(long frame, long availableBytes) {
    return isWellFormed(frame, availableBytes) && Platform.getInt(null, frame) == checksum(frame);
  }

  /** Whether the header's lengths are safe to read by. */
  public static boolean isWellFormed(long frame, long availableBytes) {
    if (availableBytes < HEADER_BYTES) {
      return false;
    }
    int form = Platform.getInt(null, frame + FORM);
    int stored = storedBytes(frame);
    int raw = rawBytes(frame);
    return form >>> 28 == VERSION
        && (form >>> 24 & 15) < CODECS.length
        && stored > 0
        && stored <= availableBytes - HEADER_BYTES
        && raw <= MAX_PAYLOAD_BYTES
        && (codec(frame).isCompressed() ? stored < raw : stored == raw);
  }

  private static int checksum(long frame) {
    CRC32C crc = new CRC32C();
    crc.update(RawMemory.view(frame + SHUFFLE, length(frame) - SHUFFLE));
    return (int) crc.getValue();
  }

  public static int shuffleId(long frame) {
    return Platform.getInt(null, frame + SHUFFLE);
  }

  public static long mapId(long frame) {
    return Platform.getLong(null, frame + MAP);
  }

  public static int partition(long frame) {
    return Platform.getInt(null, frame + PARTITION);
  }

  public static int sequence(long frame) {
    return Platform.getInt(null, frame + SEQUENCE);
  }

  public static int storedBytes(long frame) {
    return Platform.getInt(null, frame + STORED);
  }

  public static int rawBytes(long frame) {
    return Platform.getInt(null, frame + FORM) & 0xffffff;
  }

  public static Codec codec(long frame) {
    return CODECS[Platform.getInt(null, frame + FORM) >>> 24 & 15];
  }

  public static long payload(long frame) {
    return frame + HEADER_BYTES;
  }

  public static int length(long frame) {
    return HEADER_BYTES + storedBytes(frame);
  }
}
