package dev.faro.shuffle.storage;

import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.protocol.StreamSizer;
import java.io.IOException;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;

/**
 * Estimates the size that the sort shuffle would report for each block of one map. Adaptive
 * execution coalesces and splits partitions by those sizes, which are compressed ones, so an error
 * changes plans and the number of output files.
 *
 * <p>Compressing every block would cost about a tenth of a shuffle, so blocks share a measurement
 * where that is safe:
 *
 * <ol>
 *   <li>Blocks are grouped by length, to within a factor of two. A skewed block has a small group
 *       of its own, and so is always measured.
 *   <li>A sample of each group is measured. If its ratios differ, all of the group is.
 *   <li>The other blocks take the sample's ratio, unless a short probe contradicts it. Small blocks
 *       are probed only in highly compressible data, where one exception can change a plan.
 * </ol>
 */
final class SizeEstimate {
  private static final int MIN_SAMPLED_BLOCKS = 8;

  /** A large group's sample is one block in this many. */
  private static final int SAMPLE_FRACTION = 32;

  /** The accepted range of a probe's ratio over the group's. Probes tend to read high. */
  private static final double MIN_PROBE_FACTOR = 0.7;

  private static final double MAX_PROBE_FACTOR = 2.5;

  private final FrameIndex index;
  private final BlockSampler sampler;
  private final SplittableRandom random;
  private final long[] sizes;

  private SizeEstimate(FrameIndex index, BlockSampler sampler, SplittableRandom random) {
    this.index = index;
    this.sampler = sampler;
    this.random = random;
    this.sizes = new long[index.partitions()];
  }

  /**
   * Returns a size for each partition, which is zero only if its block is empty.
   *
   * @param output what {@link BlockReader} can read
   * @param seed picks the samples; with one for each map, errors average out over a partition
   */
  static long[] of(MapOutput output, FrameIndex index, FaroConf conf, long seed)
      throws IOException {
    if (!conf.diskCodec().isCompressed()) {
      long[] raw = new long[index.partitions()];
      Arrays.setAll(raw, index::rawBytes);
      return raw;
    }
    SplittableRandom random = new SplittableRandom(seed);
    try (BlockReader reader = new BlockReader(output, index);
        StreamSizer stream =
            new StreamSizer(conf.diskCodec(), conf.zstdLevel(), conf.codecBlockBytes());
        BlockSampler sampler = new BlockSampler(index, reader, stream, random)) {
      SizeEstimate estimate = new SizeEstimate(index, sampler, random);
      for (int[] group : groupByLength(index)) {
        estimate.estimateGroup(group);
      }
      return estimate.sizes;
    }
  }

  /** Returns the partitions of the non-empty blocks, in order, for each doubling of the length. */
  private static int[][] groupByLength(FrameIndex index) {
    // This puts the mean length in the middle of a group, so that even blocks need only one sample.
    long mean = Math.max(1, index.rawBytes() / Math.max(1, index.nonEmptyBlocks()));
    double scale = 2 * Math.sqrt(2) * Long.highestOneBit(mean) / mean;
    IntUnaryOperator groupOf =
        partition -> Long.numberOfLeadingZeros((long) (scale * index.rawBytes(partition)));
    int[] counts = new int[Long.SIZE + 1];
    for (int partition = 0; partition < index.partitions(); partition++) {
      counts[groupOf.applyAsInt(partition)]++;
    }
    int[][] groups = new int[counts.length][];
    Arrays.setAll(groups, group -> new int[counts[group]]);
    for (int partition = index.partitions() - 1; partition >= 0; partition--) {
      int group = groupOf.applyAsInt(partition);
      groups[group][--counts[group]] = partition;
    }
    // The last group holds the empty blocks.
    return Arrays.copyOf(groups, Long.SIZE);
  }

  private void estimateGroup(int[] partitions) throws IOException {
    RatioSample sample = measureSample(partitions);
    // Byte planes compress better than Spark does, so stored sizes compare only with each other.
    RatioSample stored = new RatioSample();
    for (int partition : partitions) {
      if (sizes[partition] > 0 && sampler.isStoredCompressed(partition)) {
        stored.add(index.rawBytes(partition), index.storedBytes(partition));
      }
    }
    for (int partition : partitions) {
      if (sizes[partition] == 0) {
        sizes[partition] =
            isLikeSample(partition, sample, stored)
                ? (long) Math.ceil(index.rawBytes(partition) * sample.ratio())
                : sampler.measure(partition);
      }
    }
  }

  /** Divides the group into equal ranges, and measures a random block of each. */
  private RatioSample measureSample(int[] partitions) throws IOException {
    long blocks = partitions.length;
    long ranges = Math.min(blocks, Math.max(MIN_SAMPLED_BLOCKS, blocks / SAMPLE_FRACTION));
    RatioSample sample = new RatioSample();
    for (long range = 0; range < ranges; range++) {
      long chosen = random.nextLong(range * blocks / ranges, (range + 1) * blocks / ranges);
      int partition = partitions[(int) chosen];
      sizes[partition] = sampler.measure(partition);
      sample.add(index.rawBytes(partition), sizes[partition]);
    }
    return sample;
  }

  private boolean isLikeSample(int partition, RatioSample sample, RatioSample stored)
      throws IOException {
    if (!sample.isUniform()) {
      return false;
    }
    if (!sample.isHighlyCompressible() && !sampler.isCheapToProbe(partition)) {
      return true;
    }
    boolean byStoredSize = sampler.isStoredCompressed(partition) && !stored.isEmpty();
    double factor = sampler.probe(partition) / (byStoredSize ? stored : sample).ratio();
    return factor >= MIN_PROBE_FACTOR && factor <= MAX_PROBE_FACTOR;
  }
}
