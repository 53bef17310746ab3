package dev.faro.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URL;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.sort.BypassMergeSortShuffleHandle;
import org.apache.spark.shuffle.sort.SerializedShuffleHandle;
import org.apache.spark.util.ChildFirstURLClassLoader;
import org.junit.jupiter.api.Test;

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
              .getDeclaredConstructor(int.class, ShuffleDependency.class);
      constructor.setAccessible(true);
      ShuffleHandle copy = (ShuffleHandle) constructor.newInstance(7, null);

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
