package dev.faro.shuffle.storage;

import dev.faro.memory.RawMemory;
import java.io.IOException;
import java.util.zip.CRC32C;

/** A CRC32C for each sector of a body. One thread adds to it; after that, any thread may verify. */
final class BodySums {
  static final int SECTOR_BYTES = 64 << 10;

  private final int[] sums;
  private final CRC32C running = new CRC32C();
  private long length;

  BodySums(long capacityBytes) {
    sums = new int[Math.toIntExact(capacityBytes / SECTOR_BYTES + 1)];
  }

  void add(long address, int bytes) {
    for (int done = 0; done < bytes; ) {
      int step = (int) Math.min(bytes - done, SECTOR_BYTES - length % SECTOR_BYTES);
      if (length % SECTOR_BYTES == 0) {
        running.reset();
      }
      running.update(RawMemory.view(address + done, step));
      sums[(int) (length / SECTOR_BYTES)] = (int) running.getValue();
      length += step;
      done += step;
    }
  }

  static long sectorStart(long offset) {
    return offset - offset % SECTOR_BYTES;
  }

  long sectorEnd(long endOffset) {
    return Math.min(length, sectorStart(endOffset + SECTOR_BYTES - 1));
  }

  /** Checks whole sectors, which lie at a host address. */
  void verify(long start, long end, long address) throws IOException {
    CRC32C crc = new CRC32C();
    for (long sector = start; sector < end; sector += SECTOR_BYTES) {
      crc.reset();
      crc.update(
          RawMemory.view(address + sector - start, (int) Math.min(SECTOR_BYTES, end - sector)));
      if ((int) crc.getValue() != sums[(int) (sector / SECTOR_BYTES)]) {
        throw new IOException("a device block fails its checksum");
      }
    }
  }
}
