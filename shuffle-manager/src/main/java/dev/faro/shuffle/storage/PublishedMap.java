package dev.faro.shuffle.storage;

import dev.faro.shuffle.metrics.Counter;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * One map's output and, if it has any, its shuffle files. Thread-safe. Locks are taken in the order
 * {@code fileLock}, this, the output's; files are written under the first alone.
 */
final class PublishedMap {
  final MapOutput output;

  /** Kept only under the old fetch protocol, where attempts share a map id. */
  final @Nullable MapSummary summary;

  private final ShuffleFileWriter fileWriter;
  private final Object fileLock = new Object();
  private boolean hasFiles;
  private long fileBytes;
  private boolean freed;

  /** Takes over the output. */
  PublishedMap(MapOutput output, ShuffleFileWriter fileWriter, @Nullable MapSummary summary) {
    this.output = output;
    this.fileWriter = fileWriter;
    this.summary = summary;
  }

  /** Writes its files before any reducer can read it. If that fails, it frees the output. */
  void writeThrough() throws IOException {
    try {
      // Segments may be joined only if the files will replace every buffer at once.
      writeFiles(output.hasFramesOnDisk());
    } catch (IOException | RuntimeException | Error e) {
      free(true);
      throw e;
    }
  }

  /** Writes its files, unless they exist. Reducers can read it meanwhile. */
  void writeFilesOnce() throws IOException {
    synchronized (fileLock) {
      if (!hasFiles()) {
        writeFiles(false);
      }
    }
  }

  /** Writes the files, which then replace any spill files, so that no frame is on disk twice. */
  private void writeFiles(boolean joinSegments) throws IOException {
    ShuffleFileWriter.Written files = fileWriter.write(output, joinSegments);
    Counter.WRITE_FILES.addForShuffle(fileWriter.shuffleId(), files.bytes());
    synchronized (this) {
      hasFiles = true;
      fileBytes = files.bytes();
      Counter.USED_DISK.add(fileBytes);
      if (freed) {
        free(true);
      }
    }
    output.setShuffleFileBuffers(files.buffers());
    if (output.hasFramesOnDisk()) {
      output.switchToShuffleFiles(fileWriter.shuffleId());
    }
  }

  synchronized boolean hasFiles() {
    return hasFiles;
  }

  /** The files are kept when the executor stops and the shuffle service goes on serving them. */
  synchronized void free(boolean deleteFiles) {
    freed = true;
    output.free();
    if (hasFiles) {
      hasFiles = false;
      Counter.USED_DISK.add(-fileBytes);
      if (deleteFiles) {
        fileWriter.delete();
      }
    }
  }
}
