package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchRequest;

/**
 * What is still to be read of one map, and what its next frame must look like.
 *
 * @param blocksLeft how many blocks the driver lists that have not begun
 * @param lastPartition of the last frame that was read; before any, one less than the first
 * @param nextSequence if the next frame continues that block; before any, -1
 * @param guessBytes sizes from the driver are inexact, so this only plans windows
 */
record PendingRange(
    FetchRequest.Slice slice,
    int mapIndex,
    int blocksLeft,
    int lastPartition,
    int nextSequence,
    long guessBytes) {
  int partition() {
    return Cursor.partition(slice.cursor());
  }

  boolean isWithinBlock() {
    return Cursor.segment(slice.cursor()) > 0;
  }

  /** Whether all or the rest of that block is left here. */
  boolean covers(long mapId, int partition) {
    return mapId == slice.mapId() && partition >= partition() && partition < slice.endPartition();
  }
}
