package dev.faro.shuffle.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.faro.shuffle.store.OutputBuilder;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class WriteFailureTest {
  /** A record's own {@code writeObject}, or a serializer, may catch the failure and carry on. */
  @Test
  void aFailedSpillFailsTheMapEvenIfTheSerializerSwallowsIt() throws IOException {
    try (Rig rig = new Rig(0, new SparkConf(false));
        OutputBuilder output = rig.store.newOutput(0, 0, 1);
        Arena arena = new Arena(1 << 16, 1, output)) {
      BlockStream stream = new BlockStream(arena, 0);
      Files.delete(rig.folder);
      Throwable failure = catchThrowable(() -> stream.write(new byte[1 << 17]));
      Files.createDirectory(rig.folder);

      assertThat(failure).isInstanceOf(IOException.class);
      assertThatThrownBy(arena::drain).isSameAs(failure);
    }
  }
}
