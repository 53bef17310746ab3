package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.ByteArrayOutputStream;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.SerializationStream;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** Blocks from a few bytes to many megabytes, and at the edges of Faro's buffers. */
class BlockSizeIT {
  private static final int KIB = 1 << 10;
  private static final int MIB = 1 << 20;

  private static final int LEAST_CHUNK = 64;
  private static final int LARGEST_CHUNK = 16 * KIB;
  private static final int GATHER_LIMIT = 32 * KIB;
  private static final int FRAME = 256 * KIB;
  private static final int MIN_FETCH = 512 * KIB;
  private static final int MIN_WRITE_BUFFER = MIB;
  private static final int MAX_FETCH = 4 * MIB;
  private static final int RUN = 8 * MIB;
  private static final int MAX_WRITE_BUFFER = 32 * MIB;

  @OnSpark(quick = Spark.V3_5)
  void spreadsOverAnyNumberOfReducers(Spark spark) {
    for (int reducers : List.of(1, 7, 224, 448, 5_000)) {
      Pairs pairs = Pairs.random(4, Suite.size(16, 256) * 256, reducers, KIB);

      Run<?> run = pairs.check(spark.standard());

      run.assertFetchedByGet();
      run.assertReadWhatWasWritten();
    }
  }

  @OnSpark(quick = Spark.V3_5)
  void keepsBlocksOneByteUnderAtAndOverEachBuffer(Spark spark) {
    Application application = spark.standard();
    for (int limit :
        List.of(
            LEAST_CHUNK,
            LARGEST_CHUNK,
            GATHER_LIMIT,
            FRAME,
            MIN_FETCH,
            MIN_WRITE_BUFFER,
            MAX_FETCH,
            RUN,
            MAX_WRITE_BUFFER)) {
      int valueBytes = application.call(driver -> valueBytesOfRecord(limit));
      Pairs pairs = new Pairs(3, 1, 3, key -> Pairs.randomBytes(key, valueBytes + key - 1), true);

      pairs.checkOnEachExecutor(application).assertFetchedByGet();
    }
  }

  // Each frame has a header of 32 bytes, so on the wire these limits are reached a little earlier.
  @OnSpark(quick = Spark.V3_5)
  void keepsBlocksThatReachABufferOnlyWithTheirHeaders(Spark spark) {
    for (int limit : List.of(GATHER_LIMIT, FRAME, MIN_FETCH)) {
      Pairs pairs = new Pairs(2, 64, 128, key -> Pairs.randomBytes(key, limit - key), true);

      pairs.checkOnEachExecutor(spark.standard()).assertFetchedByGet();
    }
  }

  @OnSpark(quick = Spark.V3_5)
  void gathersTinyBlocksIntoFewGets(Spark spark) {
    Machine.assumeUcx();
    int maps = 40;
    int reducers = 50;

    Run<?> run = Pairs.random(maps, reducers, reducers, 50).checkOnEachExecutor(spark.standard());

    run.assertFetchedByGet();
    assertThat(run.tasks().remoteBlocks()).isEqualTo((long) maps * reducers);
    // Each executor reads each partition once, from one peer.
    run.assertCounter("read.gets").isLessThanOrEqualTo(2L * reducers);
  }

  @OnSpark(quick = Spark.V3_5)
  void getsLargeBlocksWhereTheyLie(Spark spark) {
    Machine.assumeUcx();

    Run<?> run = Pairs.mebibytes(16, 4).check(spark.standard());

    run.assertFetchedByGet();
    run.assertCounter("serve.bytes.staged").isZero();
    run.assertCounter("write.bytes.disk").isZero();
  }

  /** Returns the length of the value that Kryo turns into a record of this many bytes. */
  private static int valueBytesOfRecord(int recordBytes) {
    ClassTag<Object> any = ClassTag$.MODULE$.AnyRef();
    ByteArrayOutputStream record = new ByteArrayOutputStream();
    try (SerializationStream stream =
        new KryoSerializer(new SparkConf()).newInstance().serializeStream(record)) {
      stream.writeKey(0, any).writeValue(new byte[recordBytes], any);
    }
    int overhead = record.size() - recordBytes;
    return recordBytes - overhead;
  }
}
