package dev.faro.tools.launcher;

import java.util.List;
import java.util.stream.Stream;

/** Lists and kills a child process together with its descendants. */
public final class ProcessTrees {
  private ProcessTrees() {}

  /** Returns the process, followed by its live descendants. */
  static List<ProcessHandle> list(Process root) {
    return Stream.concat(Stream.of(root.toHandle()), root.descendants()).toList();
  }

  /** Kills the process first, so that it cannot restart its descendants, and waits for its end. */
  public static void kill(Process root) {
    list(root).forEach(ProcessHandle::destroyForcibly);
    root.onExit().join();
  }
}
