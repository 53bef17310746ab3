package dev.faro.shuffle.records;

import dev.faro.shuffle.storage.ShuffleFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Keeps a map's files in a folder, and reads them as Spark's shuffle service does. */
record FolderShuffleFiles(Path folder) implements ShuffleFiles {
  @Override
  public Path newDataFile(int shuffleId, long mapId) throws IOException {
    return Files.createFile(file(shuffleId, mapId, "data"));
  }

  @Override
  public void commit(int shuffleId, long mapId, long[] offsets) throws IOException {
    ByteBuffer index = ByteBuffer.allocate(offsets.length * Long.BYTES);
    index.asLongBuffer().put(offsets);
    Files.write(file(shuffleId, mapId, "index"), index.array());
  }

  @Override
  public void remove(int shuffleId, long mapId) {
    file(shuffleId, mapId, "data").toFile().delete();
    file(shuffleId, mapId, "index").toFile().delete();
  }

  ByteBuffer entries(int shuffleId, int start, int end) throws IOException {
    var index = ByteBuffer.wrap(Files.readAllBytes(file(shuffleId, 0, "index"))).asLongBuffer();
    byte[] data = Files.readAllBytes(file(shuffleId, 0, "data"));
    return ByteBuffer.wrap(Arrays.copyOfRange(data, (int) index.get(start), (int) index.get(end)));
  }

  private Path file(int shuffleId, long mapId, String kind) {
    return folder.resolve(shuffleId + "_" + mapId + "." + kind);
  }
}
