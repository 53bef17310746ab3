package dev.faro.it.ecosystem;

import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.TestGpu;
import dev.faro.memory.MemoryException;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.shuffle.device.DeviceShuffle;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.RelationProvider;
import org.apache.spark.sql.sources.TableScan;
import org.apache.spark.sql.types.StructType;
import scala.Tuple2;
import scala.collection.immutable.Map;

/**
 * A data source that shuffles device blocks and has a row for each that arrives. A Spark Connect
 * client has no RDDs, so this is how its code can shuffle device blocks.
 */
public final class DeviceBlockSource implements RelationProvider {
  static final int BLOCKS = 32;
  static final int BLOCK_BYTES = 300_000;
  private static final int TASKS = 4;

  @Override
  public BaseRelation createRelation(SQLContext context, Map<String, String> options) {
    return new Arrivals(context);
  }

  private static final class Arrivals extends BaseRelation implements TableScan {
    private final SQLContext context;

    Arrivals(SQLContext context) {
      this.context = context;
    }

    @Override
    public SQLContext sqlContext() {
      return context;
    }

    @Override
    public StructType schema() {
      return new StructType().add("key", "int").add("id", "int");
    }

    @Override
    public RDD<Row> buildScan() {
      JavaPairRDD<Integer, DeviceBlock> blocks =
          JavaSparkContext.fromSparkContext(context.sparkContext())
              .parallelize(IntStream.range(0, BLOCKS).boxed().toList(), TASKS)
              .mapToPair(DeviceBlockSource::produce);
      return DeviceShuffle.of(blocks, TASKS).map(DeviceBlockSource::consume).rdd();
    }
  }

  private static Tuple2<Integer, DeviceBlock> produce(int id) throws MemoryException {
    DeviceBlock block = DeviceBlock.allocate(BLOCK_BYTES);
    try (Scratch host = new Scratch(BLOCK_BYTES)) {
      RawMemory.copy(Pairs.randomBytes(id, BLOCK_BYTES), 0, host.address(), BLOCK_BYTES);
      TestGpu.get().copy(host.address(), block.address(), BLOCK_BYTES);
    }
    return new Tuple2<>(id % TASKS, block.withMetadata(ByteBuffer.allocate(4).putInt(id).array()));
  }

  private static Row consume(Tuple2<Integer, DeviceBlock> pair) throws MemoryException {
    try (DeviceBlock block = pair._2();
        Scratch host = new Scratch(BLOCK_BYTES)) {
      int id = ByteBuffer.wrap(block.metadata()).getInt();
      byte[] bytes = new byte[BLOCK_BYTES];
      TestGpu.get().copy(block.address(), host.address(), BLOCK_BYTES);
      RawMemory.copy(host.address(), bytes, 0, BLOCK_BYTES);
      if (!Arrays.equals(bytes, Pairs.randomBytes(id, BLOCK_BYTES))) {
        throw new IllegalStateException("Block " + id + " arrived with other bytes");
      }
      return RowFactory.create(pair._1(), id);
    }
  }
}
