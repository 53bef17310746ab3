package dev.faro.shuffle.server;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.faro.shuffle.storage.ShuffleFiles;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import scala.Option;

/** Puts a map's data file and index file where the sort shuffle would. */
public record SparkShuffleFiles(IndexShuffleBlockResolver resolver) implements ShuffleFiles {
  @Override
  public Path newDataFile(int shuffleId, long mapId) throws IOException {
    return put(resolver.getDataFile(shuffleId, mapId), new byte[0]);
  }

  @Override
  public void commit(int shuffleId, long mapId, long[] offsets) throws IOException {
    ByteBuffer index = ByteBuffer.allocate(offsets.length * Long.BYTES);
    index.asLongBuffer().put(offsets);
    put(resolver.getIndexFile(shuffleId, mapId, Option.empty()), index.array());
  }

  /** Writes through Spark's temporary file, which has the permissions that the service needs. */
  private Path put(File file, byte[] bytes) throws IOException {
    Path temporary = resolver.createTempFile(file).toPath();
    try {
      return Files.move(Files.write(temporary, bytes), file.toPath(), ATOMIC_MOVE);
    } catch (IOException e) {
      Files.deleteIfExists(temporary);
      throw ShuffleFiles.cannotWrite(file.toPath(), e);
    }
  }

  @Override
  public void remove(int shuffleId, long mapId) {
    resolver.removeDataByMap(shuffleId, mapId);
  }
}
