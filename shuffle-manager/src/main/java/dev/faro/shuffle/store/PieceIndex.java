package dev.faro.shuffle.store;

import java.util.Arrays;

/** The lengths of the pieces that a map has written, by block. Not thread-safe. */
final class PieceIndex {
  private final long[] rawBytes;
  private final long[] storedBytes;
  private final int[] counts;

  /** Each block's pieces form a linked list through the two arrays below, from last to first. */
  private final int[] lastPiece;

  private int[] previousPiece = new int[64];
  private int[] pieceBytes = new int[64];
  private int pieces;
  private long totalRawBytes;

  PieceIndex(int partitions) {
    rawBytes = new long[partitions];
    storedBytes = new long[partitions];
    counts = new int[partitions];
    lastPiece = new int[partitions];
  }

  /** Records a block's next piece, with its payload's length before and after any compression. */
  void add(int partition, int raw, int stored) {
    if (pieces == pieceBytes.length) {
      previousPiece = Arrays.copyOf(previousPiece, 2 * pieces);
      pieceBytes = Arrays.copyOf(pieceBytes, 2 * pieces);
    }
    previousPiece[pieces] = lastPiece[partition];
    pieceBytes[pieces] = raw;
    lastPiece[partition] = pieces++;
    counts[partition]++;
    rawBytes[partition] += raw;
    storedBytes[partition] += stored;
    totalRawBytes += raw;
  }

  int partitions() {
    return counts.length;
  }

  int pieces() {
    return pieces;
  }

  int pieces(int partition) {
    return counts[partition];
  }

  long nonEmptyBlocks() {
    return Arrays.stream(counts).filter(count -> count > 0).count();
  }

  long rawBytes() {
    return totalRawBytes;
  }

  long rawBytes(int partition) {
    return rawBytes[partition];
  }

  long storedBytes(int partition) {
    return storedBytes[partition];
  }

  /** Returns where each piece starts in the uncompressed block, and then the block's length. */
  long[] offsets(int partition) {
    long[] offsets = new long[counts[partition] + 1];
    offsets[counts[partition]] = rawBytes[partition];
    int piece = lastPiece[partition];
    for (int sequence = counts[partition] - 1; sequence >= 0; sequence--) {
      offsets[sequence] = offsets[sequence + 1] - pieceBytes[piece];
      piece = previousPiece[piece];
    }
    return offsets;
  }
}
