package dev.faro.shuffle.storage;

import dev.faro.memory.MemoryKind;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Published bytes in memory, which can move to a slower tier to make room. */
public interface Spillable {
  MemoryKind kind();

  /**
   * Moves them down, unless they are on lease or gone.
   *
   * @return what is then in memory in their place; null if nothing moved
   */
  @Nullable List<Spillable> spill(Media media) throws IOException;
}
