package dev.faro.shuffle.storage;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.MemoryKind;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.CorruptBlockException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A published buffer in memory, which can be spilled to make room. Frames go to disk, compressed.
 * Device bytes go to the next tier that has room.
 *
 * @param key where the output holds it: an index for frames, and a position for device bytes
 */
record Spillable(MapOutput output, long key, StoredBuffer buffer) {
  MemoryKind kind() {
    return requireNonNull(buffer.extent()).kind();
  }

  /**
   * Spills the buffer, unless it is leased or gone.
   *
   * @return the copies that are in memory, in a slower tier; null if nothing was spilled
   */
  @Nullable List<Spillable> spill(int shuffleId, StorageContext storage) throws IOException {
    if (buffer.holdsFrames() && output.switchToShuffleFiles(shuffleId)) {
      return List.of();
    }
    if (!output.retainIfIdle(key, buffer)) {
      return null;
    }
    try {
      Map<Long, StoredBuffer> copies =
          buffer.holdsFrames() ? copyFrames(storage) : copyDeviceBytes(storage.allocator());
      output.replace(key, buffer, copies);
      Counter.EVICTED.addForShuffle(shuffleId, buffer.length());
      return output.spillables(copies);
    } finally {
      buffer.release();
    }
  }

  private Map<Long, StoredBuffer> copyFrames(StorageContext storage) throws IOException {
    try (Compressor compressor = storage.newCompressor();
        FrameWriter copy =
            new FrameWriter(
                (written, next, expected) -> storage.allocator().onDisk(),
                compressor,
                () -> false)) {
      copy.copy(buffer);
      // A file has room for any buffer of frames in memory.
      return Map.of(key, copy.finish().get(0));
    }
  }

  private Map<Long, StoredBuffer> copyDeviceBytes(TieredAllocator allocator) throws IOException {
    try {
      buffer.verify(0, buffer.length());
    } catch (CorruptBlockException e) {
      // A copy would give corrupt bytes good checksums. Dropping them makes Spark run the map
      // again.
      return Map.of();
    }
    try (DeviceBytesWriter copy =
        new DeviceBytesWriter(
            output.gpu(), key, (minimum, wanted) -> allocator.below(kind(), minimum, wanted))) {
      copy.copy(requireNonNull(buffer.extent()).address(), buffer.length());
      return copy.finish();
    }
  }
}
