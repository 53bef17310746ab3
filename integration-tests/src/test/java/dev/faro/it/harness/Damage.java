package dev.faro.it.harness;

import dev.faro.memory.RawMemory;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.ReadLease;
import dev.faro.shuffle.storage.StoredShuffle;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.SparkEnv;

/** Flips a bit of stored map output, in an executor. */
public final class Damage {
  private Damage() {}

  /**
   * Picks a frame in host memory, and returns whether there was one.
   *
   * @param fixChecksum whether to give it a right checksum again, which switches that guard off
   */
  public static boolean inMemory(List<Integer> shuffleIds, long seed, boolean fixChecksum)
      throws ReflectiveOperationException {
    Random random = new Random(seed);
    Object env = FieldUtils.readField(SparkEnv.get().shuffleManager(), "env", true);
    if (env == null) {
      return false;
    }
    BlockStore store = (BlockStore) FieldUtils.readField(env, "store", true);
    try (ReadLease all = new ReadLease(Integer.MAX_VALUE)) {
      for (int id : shuffleIds) {
        StoredShuffle shuffle = store.read(id);
        for (long mapId : shuffle.mapIds()) {
          shuffle.lease(new FrameRange(mapId, 0, Integer.MAX_VALUE), false, all);
        }
      }
      List<ReadLease.Slice> slices =
          all.slices().stream().filter(slice -> slice.hostAddress() != 0).toList();
      if (slices.isEmpty()) {
        return false;
      }
      ReadLease.Slice slice = slices.get(random.nextInt(slices.size()));
      long frame = slice.hostAddress();
      int at = fixChecksum ? Frame.length(frame) - 100 : random.nextInt(slice.length());
      ByteBuffer bytes = RawMemory.view(frame, slice.length());
      bytes.put(at, (byte) (bytes.get(at) ^ 1 << random.nextInt(8)));
      if (fixChecksum) {
        Frame.finish(frame, Frame.codec(frame), Frame.storedBytes(frame), Frame.rawBytes(frame));
      }
      return true;
    }
  }

  /** Picks a file, and returns whether there was one. */
  public static boolean onDisk(long seed) throws IOException {
    Random random = new Random(seed);
    List<File> files =
        Stream.of(SparkEnv.get().blockManager().diskBlockManager().localDirs())
            .flatMap(folder -> FileUtils.listFiles(folder, null, true).stream())
            .filter(file -> file.getName().startsWith("temp_shuffle") && file.length() > 0)
            .toList();
    if (files.isEmpty()) {
      return false;
    }
    try (RandomAccessFile file =
        new RandomAccessFile(files.get(random.nextInt(files.size())), "rw")) {
      long at = random.nextLong(file.length());
      file.seek(at);
      int flipped = file.read() ^ 1 << random.nextInt(8);
      file.seek(at);
      file.write(flipped);
    }
    return true;
  }
}
