package dev.faro.shuffle.storage;

import dev.faro.memory.RawMemory;
import dev.faro.shuffle.protocol.CorruptBlockException;
import java.util.zip.CRC32C;

/**
 * A CRC32C for each 64 KiB of a buffer without frames. One thread adds to it; after that, any
 * thread may verify.
 */
final class SectorChecksums {
  private static final int SECTOR_BYTES = 64 << 10;

  private final int[] checksums;
  private final CRC32C running = new CRC32C();
  private long length;

  SectorChecksums(long capacityBytes) {
    checksums = new int[Math.toIntExact(capacityBytes / SECTOR_BYTES + 1)];
  }

  /** Takes in the buffer's next bytes, from host memory. */
  void add(long address, int bytes) {
    for (int done = 0; done < bytes; ) {
      int step = (int) Math.min(bytes - done, SECTOR_BYTES - length % SECTOR_BYTES);
      if (length % SECTOR_BYTES == 0) {
        running.reset();
      }
      running.update(RawMemory.view(address + done, step));
      checksums[(int) (length / SECTOR_BYTES)] = (int) running.getValue();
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

  /** Verifies whole sectors, which lie at a host address. */
  void verify(long start, long end, long address) throws CorruptBlockException {
    CRC32C crc = new CRC32C();
    for (long sector = start; sector < end; sector += SECTOR_BYTES) {
      crc.reset();
      crc.update(
          RawMemory.view(address + sector - start, (int) Math.min(SECTOR_BYTES, end - sector)));
      if ((int) crc.getValue() != checksums[(int) (sector / SECTOR_BYTES)]) {
        throw new CorruptBlockException("a device block fails its checksum");
      }
    }
  }
}
