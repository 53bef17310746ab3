package dev.faro.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ObjectStreamClass;
import java.net.URL;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.sort.BypassMergeSortShuffleHandle;
import org.apache.spark.shuffle.sort.SerializedShuffleHandle;
import org.apache.spark.util.AccumulatorContext;
import org.apache.spark.util.AccumulatorMetadata;
import org.apache.spark.util.ChildFirstURLClassLoader;
import org.apache.spark.util.CollectionAccumulator;
import org.junit.jupiter.api.Test;
import scala.Option;

class FaroHandleTest {
  private static final class ForeignHandle extends BaseShuffleHandle<Object, Object, Object> {
    private static final long serialVersionUID = 1;

    ForeignHandle() {
      super(7, null);
    }
  }

  @Test
  void recognisesItsOwnHandleFromAnotherClassLoader() throws Exception {
    URL[] classes = {FaroHandle.class.getProtectionDomain().getCodeSource().getLocation()};
    try (var loader = new ChildFirstURLClassLoader(classes, getClass().getClassLoader())) {
      var constructor =
          loader
              .loadClass(FaroHandle.class.getName())
              .getDeclaredConstructor(
                  int.class, ShuffleDependency.class, CollectionAccumulator.class);
      constructor.setAccessible(true);
      ShuffleHandle copy = (ShuffleHandle) constructor.newInstance(7, null, null);

      assertThat(copy).isNotInstanceOf(FaroHandle.class);
      assertThat(FaroHandle.isFaros(copy)).isTrue();
    }
  }

  @Test
  void leavesAllThreeOfSparksHandlesToTheSortShuffle() {
    assertThat(FaroHandle.isFaros(new BaseShuffleHandle<>(7, null))).isFalse();
    assertThat(FaroHandle.isFaros(new SerializedShuffleHandle<>(7, null))).isFalse();
    assertThat(FaroHandle.isFaros(new BypassMergeSortShuffleHandle<>(7, null))).isFalse();
  }

  /** A DStream's checkpoint can hold a handle, which each restart reads and writes again. */
  @Test
  void survivesCheckpointsThatOutliveItsAccumulator() {
    CollectionAccumulator<byte[]> reports = new CollectionAccumulator<>();
    reports.metadata_$eq(
        new AccumulatorMetadata(AccumulatorContext.newId(), Option.empty(), false));
    AccumulatorContext.register(reports);
    byte[] checkpoint = SerializationUtils.serialize(new FaroHandle<>(7, null, reports));
    AccumulatorContext.remove(reports.id());

    for (int restart = 0; restart < 3; restart++) {
      ShuffleHandle restored = SerializationUtils.deserialize(checkpoint);
      assertThat(restored.shuffleId()).isEqualTo(7);
      checkpoint = SerializationUtils.serialize(restored);
    }
    assertThat(ObjectStreamClass.lookup(FaroHandle.class).getSerialVersionUID())
        .as("as in the checkpoints of earlier releases")
        .isOne();
  }

  @Test
  void refusesAnyOtherHandle() {
    FaroShuffleManager manager = new FaroShuffleManager(new SparkConf(false));
    try {
      assertThatThrownBy(() -> manager.getWriter(new ForeignHandle(), 0, null, null))
          .hasMessageContainingAll("shuffle 7", "ForeignHandle", "spark.shuffle.manager");
      assertThatThrownBy(() -> manager.getReader(new ForeignHandle(), 0, 1, 0, 1, null, null))
          .hasMessageContaining("ForeignHandle");
    } finally {
      manager.stop();
    }
  }
}
