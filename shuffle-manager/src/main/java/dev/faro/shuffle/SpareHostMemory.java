package dev.faro.shuffle;

import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Host memory that is refused once the host runs short. The default size of the host pool cannot
 * allow for other applications on the host, and output can always go to disk instead.
 *
 * @param meminfo Linux's {@code /proc/meminfo}; nothing is refused where it cannot be read
 */
record SpareHostMemory(MemoryBackend host, Path meminfo) implements MemoryBackend {
  private static final Pattern FIGURES =
      Pattern.compile("(?s)MemTotal: +(\\d+) kB.*MemAvailable: +(\\d+) kB");

  /** Allocations are refused when less than 1/16 of the host's memory would be left. */
  private static final int RESERVE_DIVISOR = 16;

  @Override
  public long allocate(long bytes) throws MemoryException {
    Matcher figures = FIGURES.matcher(readMeminfo());
    if (figures.find()) {
      long total = Long.parseLong(figures.group(1)) << 10;
      long available = Long.parseLong(figures.group(2)) << 10;
      if (available - bytes < total / RESERVE_DIVISOR) {
        throw new MemoryException(
            "the host has only %d of its %d MiB available".formatted(available >> 20, total >> 20));
      }
    }
    return host.allocate(bytes);
  }

  private String readMeminfo() {
    try {
      return Files.readString(meminfo);
    } catch (IOException notLinux) {
      return "";
    }
  }

  @Override
  public MemoryKind kind() {
    return host.kind();
  }

  @Override
  public void free(long address) {
    host.free(address);
  }

  @Override
  public void write(long hostAddress, long address, long bytes) throws MemoryException {
    host.write(hostAddress, address, bytes);
  }

  @Override
  public void read(long address, long hostAddress, long bytes) throws MemoryException {
    host.read(address, hostAddress, bytes);
  }

  @Override
  public void inContext(Call call) throws MemoryException {
    host.inContext(call);
  }
}
