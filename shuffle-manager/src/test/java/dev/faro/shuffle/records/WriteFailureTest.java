package dev.faro.shuffle.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class WriteFailureTest {
  /** A record's own {@code writeObject}, or a serializer, may catch the failure and carry on. */
  @Test
  void aFailedSpillFailsTheMapEvenIfTheSerializerSwallowsIt() throws IOException {
    try (TestStore rig = new TestStore(0, new SparkConf(false));
        MapOutputWriter output = rig.store.newOutput(0, 0, 1);
        WriteBuffer writeBuffer = new WriteBuffer(1 << 16, 1, output)) {
      BlockStream stream = new BlockStream(writeBuffer, 0);
      Files.delete(rig.folder);
      Throwable failure = catchThrowable(() -> stream.write(new byte[1 << 17]));
      Files.createDirectory(rig.folder);

      assertThat(failure).isInstanceOf(IOException.class);
      assertThatThrownBy(writeBuffer::drain).isSameAs(failure);
    }
  }
}
