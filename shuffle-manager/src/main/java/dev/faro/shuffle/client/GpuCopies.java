package dev.faro.shuffle.client;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.MemoryException;
import java.util.List;

/** Copies verified device bytes from where a fetch left them to their targets on the GPU. */
final class GpuCopies {
  private GpuCopies() {}

  /** Returns when the copies have ended, even if it throws. */
  static void toTargets(CudaDriver gpu, FetchResult result, List<PendingRange> ranges)
      throws MemoryException {
    int[] lengths = result.response().lengths();
    int range = 0;
    int doneOfRange = 0;
    try {
      for (FetchResult.Chunk chunk : result.chunks()) {
        for (int done = 0; done < chunk.length(); ) {
          while (doneOfRange == lengths[range]) {
            range++;
            doneOfRange = 0;
          }
          long target = ((PendingRange.Bytes) ranges.get(range)).target().address();
          int step = Math.min(chunk.length() - done, lengths[range] - doneOfRange);
          gpu.startCopy(chunk.address() + done, target + doneOfRange, step);
          done += step;
          doneOfRange += step;
        }
      }
    } finally {
      gpu.awaitCopies();
    }
  }
}
