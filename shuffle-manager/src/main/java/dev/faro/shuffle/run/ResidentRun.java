package dev.faro.shuffle.run;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.format.Compressor;
import dev.faro.shuffle.format.Piece;
import dev.faro.shuffle.ops.Counter;
import dev.faro.shuffle.tier.Media;
import dev.faro.shuffle.tier.Medium;
import dev.faro.shuffle.tier.Resident;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A published run in memory. Its way down leads to disk, unless it is there already. */
public record ResidentRun(MapOutput output, int index, MemoryKind kind) implements Resident {
  private static final int BATCH_BYTES = 4 * Piece.MAX_BYTES;

  public static List<Resident> allOf(MapOutput output) {
    List<Resident> residents = new ArrayList<>();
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
  public @Nullable List<Resident> moveDown(Media media) throws IOException {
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
      for (int span = 0; span < run.spans(); ) {
        int start = run.offset(span);
        int bytes = Math.min(BATCH_BYTES, run.length() - start);
        run.medium.read(List.of(new Medium.Read(start, bytes, batch.address())));
        for (; span < run.spans() && run.offset(span + 1) <= start + bytes; span++) {
          long address = batch.address() + run.offset(span) - start;
          copy.addSpan(run.partition(span), address, run.length(span), false);
        }
      }
      return copy.finish();
    }
  }
}
