package dev.faro.shuffle.store;

import dev.faro.memory.RawMemory;
import java.io.IOException;
import java.util.zip.CRC32C;

/** A CRC32C for each page of a body. One thread adds to it; after that, any thread may verify. */
final class PageSums {
  static final int PAGE_BYTES = 64 << 10;

  private final int[] sums;
  private final CRC32C running = new CRC32C();
  private long length;

  PageSums(long capacityBytes) {
    sums = new int[Math.toIntExact(capacityBytes / PAGE_BYTES + 1)];
  }

  void add(long address, int bytes) {
    for (int done = 0; done < bytes; ) {
      int step = (int) Math.min(bytes - done, PAGE_BYTES - length % PAGE_BYTES);
      if (length % PAGE_BYTES == 0) {
        running.reset();
      }
      running.update(RawMemory.view(address + done, step));
      sums[(int) (length / PAGE_BYTES)] = (int) running.getValue();
      length += step;
      done += step;
    }
  }

  static long pageStart(long offset) {
    return offset - offset % PAGE_BYTES;
  }

  long pageEnd(long endOffset) {
    return Math.min(length, pageStart(endOffset + PAGE_BYTES - 1));
  }

  /** Checks whole pages, which lie at a host address. */
  void verify(long start, long end, long address) throws IOException {
    CRC32C crc = new CRC32C();
    for (long page = start; page < end; page += PAGE_BYTES) {
      crc.reset();
      crc.update(RawMemory.view(address + page - start, (int) Math.min(PAGE_BYTES, end - page)));
      if ((int) crc.getValue() != sums[(int) (page / PAGE_BYTES)]) {
        throw new IOException("a device block fails its checksum");
      }
    }
  }
}
