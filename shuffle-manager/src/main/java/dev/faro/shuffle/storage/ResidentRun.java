package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A published run in memory. Its way down leads to disk, unless it is there already. */
public record ResidentRun(MapOutput output, int index, MemoryKind kind) implements Spillable {
  private static final int BATCH_BYTES = 4 * Frame.MAX_BYTES;

  public static List<Spillable> allOf(MapOutput output) {
    List<Spillable> residents = new ArrayList<>();
    List<Run> runs = output.runs();
    for (int index = 0; index < runs.size(); index++) {
      Extent extent = runs.get(index).medium.extent();
      if (extent != null) {
        residents.add(new ResidentRun(output, index, extent.kind()));
      }
    }
    return residents;
  }

  @Override
  public @Nullable List<Spillable> spill(Media media) throws IOException {
    if (output.turnToFile()) {
      return List.of();
    }
    Run run = output.retainIfIdle(index);
    if (run == null) {
      return null;
    }
    try {
      output.replace(index, copyToDisk(run, media));
      Counter.EVICTED.add(run.length());
      return List.of();
    } finally {
      run.release();
    }
  }

  private static Run copyToDisk(Run run, Media media) throws IOException {
    try (Compressor compressor = media.newCompressor();
        RunBuilder copy = new RunBuilder(media.newFile(), compressor, false);
        Scratch batch = new Scratch(BATCH_BYTES)) {
      for (int segment = 0; segment < run.segments(); ) {
        int start = run.offset(segment);
        int bytes = Math.min(BATCH_BYTES, run.length() - start);
        run.medium.read(List.of(new Medium.Read(start, bytes, batch.address())));
        for (; segment < run.segments() && run.offset(segment + 1) <= start + bytes; segment++) {
          long address = batch.address() + run.offset(segment) - start;
          copy.addSegment(run.partition(segment), address, run.length(segment), false);
        }
      }
      return copy.finish();
    }
  }
}
