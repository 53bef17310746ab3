package dev.faro.shuffle.advisor;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Finds the most map output that one query, or one job outside SQL, left on one executor. */
final class PoolNeed {
  /** The log gives the size before compression only for SQL rows. */
  private static final int ASSUMED_COMPRESSION = 3;

  private static final int ROW_LENGTH_BYTES = 4;
  private static final int BLOCK_HEADER_BYTES = 40;
  private static final int MAX_QUERIES = 200;

  private final Map<String, Map<String, Long>> recentQueries = new LinkedHashMap<>(16, 0.75f, true);
  private long peakBytes;

  void add(String query, String executor, TaskTotals task, boolean compressed) {
    long output =
        task.rowBytes() > 0
            ? task.rowBytes() + ROW_LENGTH_BYTES * task.writtenRecords()
            : task.writtenBytes() * (compressed ? ASSUMED_COMPRESSION : 1);
    // Maps do not report their blocks, but an executor reads about as many as it writes.
    long bytes = output + BLOCK_HEADER_BYTES * task.blocks();
    long sum =
        recentQueries
            .computeIfAbsent(query, first -> new HashMap<>())
            .merge(executor, bytes, Long::sum);
    peakBytes = Math.max(peakBytes, sum);
    if (recentQueries.size() > MAX_QUERIES) {
      recentQueries.remove(recentQueries.keySet().iterator().next());
    }
  }

  long peakBytes() {
    return peakBytes;
  }
}
