package dev.faro.shuffle.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Lays SQL rows out so that they compress better: byte k of every row's fixed-width part goes into
 * plane k. A column's zeros and repeats then form long runs.
 *
 * <p>It needs no schema. It looks for a chain of rows, each a length and then that many bytes. A
 * wrong guess costs only compression, since any input comes back unchanged. Numbers are
 * little-endian:
 *
 * <pre>
 * u16 bytes before the first row, u16 rows / 8, u16 fixed-width bytes / 8
 * the bytes before the first row
 * 4 planes of the rows' lengths, then one plane for each fixed-width byte
 * the rest of each row
 * the bytes after the last row
 * </pre>
 */
final class BytePlanes {
  static final int HEADER_BYTES = 3 * Character.BYTES;

  /** Rows are transposed eight at a time, a word of each. */
  private static final int GROUP_ROWS = 8;

  private static final int WORD = Long.BYTES;
  private static final int LENGTH = Integer.BYTES;

  /** The input may start within a row. Rows longer than this gain little from planes. */
  private static final int MAX_LEADING_BYTES = 4096;

  private final long[] words = new long[GROUP_ROWS];

  /** Where each row's length is, and then where the last row ends. */
  private int[] starts = new int[256];

  /**
   * Writes {@code length + HEADER_BYTES} bytes and returns true, or returns false if it finds too
   * few rows. The length is at most {@link Frame#MAX_BYTES}.
   */
  boolean encode(byte[] input, int length, byte[] output) {
    ByteBuffer in = littleEndian(input, length);
    int rows = findRows(in);
    if (rows == 0) {
      return false;
    }
    int fixed = fixedWidth(in, rows);
    ByteBuffer out = littleEndian(output, length + HEADER_BYTES);
    out.putChar((char) starts[0]).putChar((char) (rows / GROUP_ROWS));
    out.putChar((char) (fixed / WORD)).put(input, 0, starts[0]);
    int planes = out.position();
    for (int row = 0; row < rows; row++) {
      for (int plane = 0; plane < LENGTH; plane++) {
        output[planes + plane * rows + row] = input[starts[row] + plane];
      }
    }
    for (int first = 0; first < rows; first += GROUP_ROWS) {
      for (int offset = LENGTH; offset < LENGTH + fixed; offset += WORD) {
        for (int i = 0; i < GROUP_ROWS; i++) {
          words[i] = in.getLong(starts[first + i] + offset);
        }
        transpose(words);
        for (int i = 0; i < WORD; i++) {
          out.putLong(planes + (offset + i) * rows + first, words[i]);
        }
      }
    }
    int next = planes + (LENGTH + fixed) * rows;
    for (int row = 0; row < rows; row++) {
      int rest = starts[row] + LENGTH + fixed;
      System.arraycopy(input, rest, output, next, starts[row + 1] - rest);
      next += starts[row + 1] - rest;
    }
    System.arraycopy(input, starts[rows], output, next, length - starts[rows]);
    return true;
  }

  /** Fills {@link #starts}, and returns a number of rows that is a multiple of a group's. */
  private int findRows(ByteBuffer in) {
    for (int start = 0; start <= MAX_LEADING_BYTES && start < in.limit(); start += LENGTH) {
      if (followRows(in, start, GROUP_ROWS) == GROUP_ROWS) {
        // A field may look like a length and lead into the real chain, so skip the first rows.
        int first = start == 0 || starts[2] > Character.MAX_VALUE ? start : starts[2];
        return followRows(in, first, Integer.MAX_VALUE) / GROUP_ROWS * GROUP_ROWS;
      }
    }
    return 0;
  }

  private int followRows(ByteBuffer in, int start, int maxRows) {
    int rows = 0;
    starts[0] = start;
    for (int at = start; rows < maxRows && at + LENGTH <= in.limit(); ) {
      int length = in.getInt(at);
      if (length <= 0 || length % WORD != 0 || length > in.limit() - at - LENGTH) {
        break;
      }
      at += LENGTH + length;
      if (++rows == starts.length) {
        starts = Arrays.copyOf(starts, 4 * rows);
      }
      starts[rows] = at;
    }
    return rows;
  }

  /**
   * In an UnsafeRow, a variable-length field's word holds its offset and its size. The lowest such
   * offset is where the fixed-width part ends.
   */
  private int fixedWidth(ByteBuffer in, int rows) {
    int fixed = Integer.MAX_VALUE;
    for (int row = 0; row < rows; row++) {
      fixed = Math.min(fixed, starts[row + 1] - starts[row] - LENGTH);
    }
    for (int row = 0; row < GROUP_ROWS; row++) {
      int fields = starts[row] + LENGTH;
      for (int word = 0; word < fixed; word += WORD) {
        int size = in.getInt(fields + word);
        int offset = in.getInt(fields + word + LENGTH);
        boolean isInRow = offset > word && size >= 0 && size <= starts[row + 1] - fields - offset;
        if (isInRow && offset % WORD == 0) {
          fixed = Math.min(fixed, offset);
        }
      }
    }
    return fixed;
  }

  /** Undoes {@link #encode}. {@code length} is that of the output. */
  void decode(byte[] encoded, int length, byte[] decoded) throws ProtocolException {
    ByteBuffer in = littleEndian(encoded, length + HEADER_BYTES);
    int leading = in.getChar();
    int rows = in.getChar() * GROUP_ROWS;
    int fixed = in.getChar() * WORD;
    require(leading + (long) rows * (LENGTH + fixed) <= length);
    if (starts.length <= rows) {
      starts = new int[rows + 1];
    }
    in.get(decoded, 0, leading);
    int planes = in.position();
    int next = planes + (LENGTH + fixed) * rows;
    ByteBuffer out = littleEndian(decoded, length);
    starts[0] = leading;
    for (int row = 0; row < rows; row++) {
      int rowBytes = 0;
      for (int plane = 0; plane < LENGTH; plane++) {
        rowBytes |= (encoded[planes + plane * rows + row] & 0xff) << (Byte.SIZE * plane);
      }
      require(rowBytes >= fixed && rowBytes - fixed <= in.limit() - next);
      out.putInt(starts[row], rowBytes);
      System.arraycopy(encoded, next, decoded, starts[row] + LENGTH + fixed, rowBytes - fixed);
      next += rowBytes - fixed;
      starts[row + 1] = starts[row] + LENGTH + rowBytes;
    }
    System.arraycopy(encoded, next, decoded, starts[rows], length - starts[rows]);
    for (int first = 0; first < rows; first += GROUP_ROWS) {
      for (int offset = LENGTH; offset < LENGTH + fixed; offset += WORD) {
        for (int i = 0; i < WORD; i++) {
          words[i] = in.getLong(planes + (offset + i) * rows + first);
        }
        transpose(words);
        for (int i = 0; i < GROUP_ROWS; i++) {
          out.putLong(starts[first + i] + offset, words[i]);
        }
      }
    }
  }

  private static void require(boolean fits) throws ProtocolException {
    if (!fits) {
      throw new ProtocolException("the byte planes are longer than their data");
    }
  }

  /** Transposes 8 x 8 bytes, by swapping squares of 1, 2 and 4 bytes across the diagonal. */
  private static void transpose(long[] words) {
    for (int i = 0; i < GROUP_ROWS; i += 2) {
      swap(words, i, 1, 0x00ff00ff00ff00ffL);
    }
    for (int i = 0; i < GROUP_ROWS; i += 4) {
      swap(words, i, 2, 0x0000ffff0000ffffL);
      swap(words, i + 1, 2, 0x0000ffff0000ffffL);
    }
    for (int i = 0; i < 4; i++) {
      swap(words, i, 4, 0x00000000ffffffffL);
    }
  }

  private static void swap(long[] words, int upper, int bytes, long mask) {
    long difference = ((words[upper] >>> (Byte.SIZE * bytes)) ^ words[upper + bytes]) & mask;
    words[upper + bytes] ^= difference;
    words[upper] ^= difference << (Byte.SIZE * bytes);
  }

  private static ByteBuffer littleEndian(byte[] bytes, int length) {
    return ByteBuffer.wrap(bytes, 0, length).order(ByteOrder.LITTLE_ENDIAN);
  }
}
