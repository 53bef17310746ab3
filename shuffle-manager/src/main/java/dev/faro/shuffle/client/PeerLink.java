package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.Codec;
import java.util.Arrays;

/**
 * What this executor has seen of one route to one peer: when data last arrived, and how fast. The
 * speed chooses the codec for requests. Thread-safe.
 */
public final class PeerLink {
  /** One measurement covers at least this much, so that no single short fetch decides. */
  private static final int SAMPLE_BYTES = 1 << 20;

  /** A busy CPU only ever makes a link look slower, so the best of the last few samples counts. */
  private static final int SAMPLES = 4;

  /**
   * Some bytes of a fetch that began before a sample may have arrived before it too. The sample
   * goes on until it is this many times longer than that head start, which bounds the error.
   */
  private static final int SAMPLE_PER_HEAD_START = 3;

  private final PeerLinks policy;
  private final boolean crossesHosts;
  private final double[] megabits = new double[SAMPLES];
  private int samples;
  private long sampleBytes;
  private long sampleNanos;
  private long sampleServerNanos;
  private long sampleStartNanos;
  private long headStartNanos;
  private volatile long lastArrivalNanos;
  private volatile Codec codec;

  PeerLink(PeerLinks policy, boolean crossesHosts, Codec firstCodec, long nowNanos) {
    this.policy = policy;
    this.crossesHosts = crossesHosts;
    this.codec = firstCodec;
    this.lastArrivalNanos = nowNanos;
  }

  boolean crossesHosts() {
    return crossesHosts;
  }

  /** Returns how the peer should compress its next response. */
  Codec codec() {
    return codec;
  }

  /** Before the first arrival, this is when the link was first used. */
  long lastArrivalNanos() {
    return lastArrivalNanos;
  }

  /**
   * Records bytes that have arrived over TCP. Time that overlaps an earlier arrival counts once.
   *
   * @param serverNanos how much of the time the peer spent compressing
   */
  public synchronized void recordTcp(long bytes, long startNanos, long endNanos, long serverNanos) {
    long nanos = Math.max(0, Math.min(endNanos - startNanos, endNanos - lastArrivalNanos));
    if (sampleBytes == 0) {
      sampleStartNanos = endNanos - nanos;
      sampleNanos = 0;
      sampleServerNanos = 0;
      headStartNanos = 0;
    }
    sampleBytes += bytes;
    sampleNanos += nanos;
    sampleServerNanos += serverNanos;
    headStartNanos = Math.max(headStartNanos, sampleStartNanos - startNanos);
    recordArrival(endNanos);
    if (sampleBytes >= SAMPLE_BYTES && sampleNanos >= SAMPLE_PER_HEAD_START * headStartNanos) {
      long linkNanos = Math.max(1, sampleNanos - sampleServerNanos);
      megabits[samples++ % SAMPLES] = 1000.0 * Byte.SIZE * sampleBytes / linkNanos;
      samples %= SAMPLES;
      sampleBytes = 0;
      if (crossesHosts) {
        codec = policy.codecFor(Arrays.stream(megabits).max().orElseThrow());
      }
    }
  }

  /** Records an arrival by RDMA or shared memory, which no codec keeps up with. */
  public void recordFastArrival(long nowNanos) {
    codec = Codec.RAW;
    recordArrival(nowNanos);
  }

  /** Records an arrival that says nothing about the link's speed. */
  public synchronized void recordArrival(long nowNanos) {
    if (nowNanos - lastArrivalNanos > 0) {
      lastArrivalNanos = nowNanos;
    }
  }
}
