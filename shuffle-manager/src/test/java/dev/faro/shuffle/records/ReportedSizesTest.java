package dev.faro.shuffle.records;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.faro.memory.Scratch;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.storage.DeferredGpu;
import dev.faro.shuffle.storage.DeviceBuffer;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;
import org.apache.spark.SparkConf;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.unsafe.Platform;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sizes that a map reports, against what Spark's own codec streams write for its blocks. */
@PropertyDefaults(tries = 24, edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
class ReportedSizesTest {
  private static final int KIB = 1 << 10;
  private static final int MIB = 1 << 20;

  enum SparkCodec {
    LZ4,
    ZSTD,
    SNAPPY
  }

  /** Where the blocks are read back from, and in what form. */
  enum Storage {
    MEMORY,
    COMPRESSED_MEMORY,
    ENCRYPTED_DISK
  }

  enum Content {
    BLANKS,
    RANDOM,
    /** LZ4 cannot compress these at all, and zstd halves them. */
    HEX_DIGITS,
    /** Words of small numbers, as in SQL rows. */
    NUMBERS,
    /** Repeats of 100 random strings, which a short sample takes for random bytes. */
    DICTIONARY;

    byte[] generate(int length, SplittableRandom random) {
      byte[] bytes = new byte[length];
      switch (this) {
        case BLANKS -> Arrays.fill(bytes, (byte) ' ');
        case RANDOM -> random.nextBytes(bytes);
        case HEX_DIGITS -> {
          random.nextBytes(bytes);
          for (int at = 0; at < length; at++) {
            bytes[at] = (byte) Character.forDigit(bytes[at] & 15, 16);
          }
        }
        case NUMBERS -> {
          for (ByteBuffer words = ByteBuffer.wrap(bytes); words.remaining() >= Long.BYTES; ) {
            words.putLong(random.nextInt(1 << 20));
          }
        }
        case DICTIONARY -> {
          byte[] strings = RANDOM.generate(100 * 64, random);
          for (int at = 0; at < length; at += 64) {
            System.arraycopy(
                strings, 64 * random.nextInt(100), bytes, at, Math.min(64, length - at));
          }
        }
      }
      return bytes;
    }
  }

  private record Sizes(List<Long> faro, List<Long> stock) {
    void assertEachWithin(int percent) {
      assertThat(faro)
          .zipSatisfy(
              stock, (ours, its) -> assertThat(ours).isCloseTo(its, withinPercentage(percent)));
    }

    void assertTotalWithin(int percent) {
      assertThat(sum(faro)).isCloseTo(sum(stock), withinPercentage(percent));
    }

    private static long sum(List<Long> sizes) {
      return sizes.stream().mapToLong(Long::longValue).sum();
    }
  }

  @Property(seed = "1")
  void aFewBlocksOfModestLengthAreExact(
      @ForAll SparkCodec codec, @ForAll Storage storage, @ForAll long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    List<byte[]> blocks = new ArrayList<>();
    for (int block = 0; block < 8; block++) {
      blocks.add(anyContent(random).generate(random.nextInt(1 << random.nextInt(19)), random));
    }

    Sizes sizes = write(blocks, conf(codec), storage, random);

    // Snappy adds a few bytes to input that does not compress, and those are not counted.
    assertThat(sizes.faro)
        .zipSatisfy(
            sizes.stock,
            (faro, stock) -> assertThat(faro).isCloseTo(stock, within(8 + stock / 1000)));
  }

  @Property(seed = "2")
  void manyBlocksOfMixedContentAddUpToSparksTotal(
      @ForAll SparkCodec codec,
      @ForAll Storage storage,
      @ForAll @IntRange(min = 6, max = 16) int lengthBits,
      @ForAll long seed)
      throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    Content usual = anyContent(random);
    Content other = anyContent(random);
    double otherShare = random.nextDouble(0.5);
    boolean clustered = random.nextBoolean();
    int count = Math.min(1000, (4 * MIB) >> lengthBits);
    List<byte[]> blocks = new ArrayList<>();
    for (int block = 0; block < count; block++) {
      double place = clustered ? (double) block / count : random.nextDouble();
      int length = random.nextInt(1 << (lengthBits - 1), 1 << lengthBits);
      blocks.add((place < otherShare ? other : usual).generate(length, random));
    }

    write(blocks, conf(codec), storage, random).assertTotalWithin(10);
  }

  @Property(seed = "3")
  void oneIncompressibleBlockAmongManyCompressibleOnesStandsOut(
      @ForAll SparkCodec codec,
      @ForAll Storage storage,
      @ForAll @IntRange(min = 9, max = 15) int lengthBits,
      @ForAll long seed)
      throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    int length = 1 << lengthBits;
    List<byte[]> blocks =
        new ArrayList<>(Collections.nCopies(200, Content.BLANKS.generate(length, random)));
    blocks.set(random.nextInt(200), Content.RANDOM.generate(length, random));

    write(blocks, conf(codec), storage, random).assertEachWithin(20);
  }

  @Property(seed = "4")
  void oneLongBlockAmongManyShortOnesHasItsOwnRatio(
      @ForAll SparkCodec codec, @ForAll Storage storage, @ForAll long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    Content usual = anyContent(random);
    List<byte[]> blocks = new ArrayList<>();
    for (int block = 0; block < 300; block++) {
      blocks.add(usual.generate(4 * KIB, random));
    }
    int skewed = random.nextInt(300);
    blocks.set(skewed, anyContent(random).generate(100 * KIB, random));

    Sizes sizes = write(blocks, conf(codec), storage, random);

    assertThat(sizes.faro.get(skewed)).isCloseTo(sizes.stock.get(skewed), withinPercentage(10));
    sizes.assertTotalWithin(10);
  }

  @Property(seed = "5", tries = 16)
  void aLongBlockIsSampledFromHeadToTail(
      @ForAll SparkCodec codec, @ForAll Storage storage, @ForAll long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    ByteArrayOutputStream block = new ByteArrayOutputStream();
    block.writeBytes(anyContent(random).generate(random.nextInt(MIB, 6 * MIB), random));
    block.writeBytes(anyContent(random).generate(random.nextInt(MIB, 6 * MIB), random));

    write(List.of(block.toByteArray()), conf(codec), storage, random).assertEachWithin(15);
  }

  @Test
  void mostBlocksOfUniformDataShareOneMeasurement() throws IOException {
    SplittableRandom random = new SplittableRandom(6);
    List<byte[]> blocks =
        IntStream.range(0, 1000).mapToObj(block -> Content.NUMBERS.generate(2400, random)).toList();

    Sizes sizes = write(blocks, conf(SparkCodec.LZ4), Storage.MEMORY, random);

    sizes.assertEachWithin(5);
    assertThat(blocksOfCommonestSize(sizes.stock)).isLessThan(200);
    assertThat(blocksOfCommonestSize(sizes.faro)).isGreaterThan(950);
  }

  @ParameterizedTest
  @CsvSource({
    "LZ4, lz4.blockSize, 4k",
    "LZ4, lz4.blockSize, 32m",
    "SNAPPY, snappy.blockSize, 2k",
    "ZSTD, zstd.level, -5",
    "ZSTD, zstd.level, 9"
  })
  void followsTheCodecsSettings(SparkCodec codec, String setting, String value) throws IOException {
    SplittableRandom random = new SplittableRandom(8);
    List<byte[]> blocks =
        Stream.of(Content.values()).map(content -> content.generate(250_000, random)).toList();
    SparkConf conf = conf(codec).set("spark.io.compression." + setting, value);

    write(blocks, conf, Storage.MEMORY, random).assertEachWithin(5);
  }

  @Test
  void withoutCompressionSizesAreTheRawOnes() throws IOException {
    SparkConf conf = conf(SparkCodec.LZ4).set("spark.shuffle.compress", "false");
    List<byte[]> blocks = List.of(new byte[300_000], new byte[0], new byte[1]);

    Sizes sizes = write(blocks, conf, Storage.MEMORY, new SplittableRandom(7));

    assertThat(sizes.faro).containsExactly(300_000L, 0L, 1L);
  }

  @Test
  void deviceBytesCountExactly() throws IOException {
    try (TestStore rig = new TestStore(MIB, conf(SparkCodec.LZ4));
        MapOutputWriter output = rig.store.newOutput(0, 0, 2);
        WriteBuffer writeBuffer = new WriteBuffer(MIB, 2, output)) {
      writeBuffer.append(0, new byte[40], Platform.BYTE_ARRAY_OFFSET, 40);
      writeBuffer.append(1, new byte[40], Platform.BYTE_ARRAY_OFFSET, 40);
      try (Scratch bytes = new Scratch(5 * MIB)) {
        DeviceBuffer memory = DeviceBuffer.ofCaller(bytes.address(), null);
        output.addDeviceBytes(1, memory, bytes.address(), 5 * MIB - 1, DeferredGpu.create());
      }
      writeBuffer.drain();

      long[] sizes = output.publish(0).sizes();

      assertThat(sizes[1] - sizes[0]).isEqualTo(5 * MIB - 1);
    }
  }

  private static long blocksOfCommonestSize(List<Long> sizes) {
    return Collections.max(sizes.stream().collect(groupingBy(size -> size, counting())).values());
  }

  private static Content anyContent(SplittableRandom random) {
    return Content.values()[random.nextInt(Content.values().length)];
  }

  private static SparkConf conf(SparkCodec codec) {
    return new SparkConf(false)
        .set("spark.io.compression.codec", codec.name().toLowerCase(Locale.ROOT));
  }

  /** Writes the blocks in up to six passes, each of which takes the next part of every block. */
  private static Sizes write(
      List<byte[]> blocks, SparkConf conf, Storage storage, SplittableRandom random)
      throws IOException {
    conf.set(TestStore.COMPRESS_IN_MEMORY, String.valueOf(storage == Storage.COMPRESSED_MEMORY));
    boolean onDisk = storage == Storage.ENCRYPTED_DISK;
    Encryption encryption = onDisk ? new Encryption(new byte[16]) : null;
    List<Long> stock = new ArrayList<>();
    for (byte[] block : blocks) {
      stock.add(stockSize(block, conf));
    }
    try (TestStore rig =
            new TestStore(onDisk ? 0 : 32 * MIB, conf, SlabRegistrar.NONE, encryption);
        MapOutputWriter output = rig.store.newOutput(0, 0, blocks.size());
        WriteBuffer writeBuffer = new WriteBuffer(8 * MIB, blocks.size(), output)) {
      int passes = random.nextInt(1, 7);
      for (int pass = 0; pass < passes; pass++) {
        for (int partition = 0; partition < blocks.size(); partition++) {
          byte[] block = blocks.get(partition);
          int from = block.length * pass / passes;
          int to = block.length * (pass + 1) / passes;
          writeBuffer.append(partition, block, (long) Platform.BYTE_ARRAY_OFFSET + from, to - from);
        }
        writeBuffer.drain();
      }
      return new Sizes(LongStream.of(output.publish(0).sizes()).boxed().toList(), stock);
    }
  }

  /** The sort shuffle opens no stream for an empty block. */
  private static long stockSize(byte[] block, SparkConf conf) throws IOException {
    ByteArrayOutputStream written = new ByteArrayOutputStream();
    if (block.length > 0) {
      try (OutputStream stream =
          CompressionCodec$.MODULE$.createCodec(conf).compressedOutputStream(written)) {
        stream.write(block);
      }
    }
    return written.size();
  }
}
