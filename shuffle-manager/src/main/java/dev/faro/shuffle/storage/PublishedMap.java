package dev.faro.shuffle.storage;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * All that this executor holds of one map. Any thread may call. Locks are taken in the order {@code
 * oneFiler}, this, then the output's or the bodies', and no file is written under the last two.
 */
final class PublishedMap {
  final MapOutput output;
  final @Nullable MapBodies bodies;

  /** Kept only where map ids may be repeated. */
  final @Nullable MapSummary summary;

  private final ShuffleFileWriter filing;
  private final Object oneFiler = new Object();
  private @Nullable CommittedFiles filed;
  private boolean freed;

  /** Takes over the output and the bodies. */
  PublishedMap(
      ShuffleFileWriter filing,
      MapOutput output,
      @Nullable MapBodies bodies,
      @Nullable MapSummary summary) {
    this.filing = filing;
    this.output = output;
    this.bodies = bodies;
    this.summary = summary;
  }

  /** Before anyone reads it: writes its files, and if that fails, frees it. */
  void writeThrough() throws IOException {
    try {
      // The files will then replace all of it, so no cursor leads into the segments that are
      // joined.
      write(output.isPartlyOnDisk());
    } catch (IOException | RuntimeException | Error e) {
      free(true);
      throw e;
    }
  }

  /** Writes its files, unless they are there. Readers go on meanwhile. */
  void file() throws IOException {
    synchronized (oneFiler) {
      if (!isFiled()) {
        write(false);
      }
    }
  }

  /** The files then serve as its disk tier too, so that nothing is on disk twice. */
  private void write(boolean join) throws IOException {
    CommittedFiles files = filing.write(output, bodies, join);
    keep(files);
    output.backWith(files.runs());
    if (output.isPartlyOnDisk()) {
      output.turnToFile();
    }
  }

  synchronized boolean isFiled() {
    return filed != null;
  }

  private synchronized void keep(CommittedFiles files) {
    if (freed) {
      files.letGo(true);
    } else {
      filed = files;
    }
  }

  /** The files stay when it is only the executor that stops. */
  synchronized void free(boolean deleteFiles) {
    freed = true;
    output.free();
    if (bodies != null) {
      bodies.free();
    }
    if (filed != null) {
      filed.letGo(deleteFiles);
      filed = null;
    }
  }
}
