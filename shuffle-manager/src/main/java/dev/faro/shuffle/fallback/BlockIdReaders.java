package dev.faro.shuffle.fallback;

import dev.faro.shuffle.config.Setting;
import java.lang.StackWalker.StackFrame;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Readers that fetch blocks by id instead of calling {@code ShuffleManager.getReader}. They need
 * the sort shuffle's files, and only the call stack of {@code registerShuffle} shows that one is
 * coming.
 */
public final class BlockIdReaders {
  /** Also matches Gluten's copies of Delta's operator. */
  private static final String DELTA = "DeltaOptimizedWriter";

  /** Delta executes its input from this method. The input's shuffles are read as usual. */
  private static final String DELTA_INPUT_METHOD = "childNumPartitions";

  private BlockIdReaders() {}

  /**
   * Returns the class of the reader that is creating a shuffle on this thread, if any.
   *
   * @param added parts of class names to look for besides Delta's
   */
  static Optional<String> onCallStack(List<String> added) {
    List<String> names = Stream.concat(Stream.of(DELTA), added.stream()).toList();
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .filter(frame -> names.stream().anyMatch(frame.getClassName()::contains))
                    .findFirst())
        .filter(innermost -> !isDeltasInput(innermost))
        .map(StackFrame::getClassName);
  }

  /** Returns the error for an unrecognised reader, with its remedy and no "Faro" prefix. */
  public static String refusal(int shuffleId) {
    return "cannot serve shuffle %d to a reader that fetches blocks by id. %s"
        .formatted(shuffleId, cure());
  }

  /** Returns advice on how to send such a reader's shuffle to the sort shuffle. */
  public static String cure() {
    return "Add the class that creates the shuffle to %s, or set %s=false for this job"
        .formatted(Setting.BLOCK_ID_READERS.key(), Setting.ENABLED.key());
  }

  private static boolean isDeltasInput(StackFrame frame) {
    return frame.getClassName().contains(DELTA)
        && frame.getMethodName().startsWith(DELTA_INPUT_METHOD);
  }
}
