package dev.faro.shuffle.advisor;

/**
 * Estimates how much of a job's task time is shuffle, and how much of that Faro saves.
 *
 * <p>Spark times file writes and waits for blocks, but not compression, copies or the opening of a
 * block. The constants for those are fitted to the benchmark; {@code .ci/advice-check} checks them.
 */
final class CostModel {
  private static final double NANOS_PER_ROW_BYTE = 4;
  private static final double NANOS_PER_OTHER_BYTE = 2;
  private static final double NANOS_PER_RECORD = 80;
  private static final double NANOS_PER_BLOCK = 42_000;

  /** Up to this many reducers, Spark opens a file and a serializer for each block. */
  private static final int BYPASS_REDUCERS = 200;

  /** Such a block under Kryo, whose serializers are slow to make. SQL has one of its own. */
  private static final double NANOS_PER_KRYO_BLOCK = 1_300_000;

  /** A processor faster than the benchmark's must not give a job more shuffle than time. */
  private static final double MAX_SHUFFLE_SHARE = 0.9;

  private static final double SAVED_SHARE = 0.8;

  /** Faro's bytes on a slow link, of the sort shuffle's, for SQL rows. */
  private static final double ROW_BYTES_ON_THE_WIRE = 0.6;

  record Estimate(double shuffleMillis, double savedMillis) {}

  private CostModel() {}

  /**
   * @param acrossHosts whether the application's executors are on several hosts
   * @param sql whether the job is part of a SQL query
   * @param kryo whether Kryo is the application's serializer
   */
  static Estimate of(TaskTotals job, boolean acrossHosts, boolean sql, boolean kryo) {
    boolean slowBlocks = kryo && !sql && job.reducers() <= BYPASS_REDUCERS;
    double untimedNanos =
        (sql ? NANOS_PER_ROW_BYTE : NANOS_PER_OTHER_BYTE) * (job.writtenBytes() + job.readBytes())
            + NANOS_PER_RECORD * (job.writtenRecords() + job.readRecords())
            + (slowBlocks ? NANOS_PER_KRYO_BLOCK : NANOS_PER_BLOCK) * job.blocks();
    double wait = Math.min(job.fetchWaitMillis(), job.taskMillis());
    double work =
        Math.min(
            job.writeMillis() + untimedNanos / 1e6, MAX_SHUFFLE_SHARE * (job.taskMillis() - wait));
    if (!acrossHosts) {
      return new Estimate(work + wait, SAVED_SHARE * (work + wait));
    }
    // Only fewer bytes shorten transfers. They overlap with work, so they last longer than the
    // wait.
    double bytesLeft = sql ? ROW_BYTES_ON_THE_WIRE : 1;
    double transfer = Math.min(job.taskMillis(), 2 * wait);
    double saved =
        Math.min(
            SAVED_SHARE * work + (1 - bytesLeft) * wait, job.taskMillis() - bytesLeft * transfer);
    return new Estimate(work + wait, saved);
  }
}
