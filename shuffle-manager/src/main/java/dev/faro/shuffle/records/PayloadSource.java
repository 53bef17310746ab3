package dev.faro.shuffle.records;

import dev.faro.shuffle.client.FetchScheduler;
import dev.faro.shuffle.client.FrameIterator;
import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.protocol.Decompressor;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Copies a reader's payloads out of its fetches. It touches their buffers only under its lock, so
 * any thread may suspend or release it. A suspended source holds no buffer, and its next read
 * resumes at the next byte.
 *
 * <p>In a merge of many readers, each is suspended after every record. So one that has been resumed
 * before saves unread bytes of its current fetch on the heap, and reads those before it fetches
 * again.
 */
final class PayloadSource {
  /** The approximate heap overhead of one saved payload. */
  private static final int SAVED_OVERHEAD_BYTES = 64;

  private final ReentrantLock lock = new ReentrantLock();
  private final FetchScheduler scheduler;
  private final OpenReaders readers;
  private final boolean endsWithEachBlock;

  /** Payloads saved on the heap at a suspension, which are read before {@link #current}. */
  private final Deque<Payload> saved = new ArrayDeque<>(0);

  private final Payload current = new Payload();
  private FrameIterator frames = FrameIterator.none();
  private Decompressor decompressor = new Decompressor();

  /** The address of the frame that {@link #current} belongs to. */
  private long frame;

  /** How much of the next frame's payload was read before a suspension. */
  private int resumeOffset;

  /** Whether {@link #nextBlock} has moved to a block of which nothing has been read yet. */
  private boolean entered;

  private boolean wasSuspended;
  private boolean wasResumed;
  private boolean idle;
  private long savedBytes;
  private @Nullable Throwable failure;
  private boolean released;

  /** The unread part of one frame's payload, addressed as by {@link Platform}. */
  private static final class Payload {
    byte @Nullable [] base;
    long offset;
    int left;
    boolean startsBlock;

    void skip(int bytes) {
      offset += bytes;
      left -= bytes;
      startsBlock &= bytes == 0;
    }

    int moveTo(Object target, long targetOffset, int most) {
      int bytes = Math.min(most, left);
      Platform.copyMemory(base, offset, target, targetOffset, bytes);
      skip(bytes);
      return bytes;
    }
  }

  PayloadSource(FetchScheduler scheduler, boolean endsWithEachBlock) {
    this.scheduler = scheduler;
    this.readers = OpenReaders.of(scheduler.task());
    this.endsWithEachBlock = endsWithEachBlock;
  }

  /** Starts to fetch, unless that would mean suspending another of the task's readers. */
  void readAhead() {
    lock.lock();
    try {
      if (!released && readers.activateIfRoom(this)) {
        scheduler.readAhead();
      }
    } finally {
      lock.unlock();
    }
  }

  /** Skips the rest of this block, and returns whether another follows. */
  boolean nextBlock() throws IOException {
    lock.lock();
    try {
      Payload next;
      for (; (next = peek()) != null && (entered || !next.startsBlock); entered = false) {
        next.skip(next.left);
      }
      entered = next != null;
      return entered;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Copies bytes of one payload to an array, which is addressed as by {@link Platform}. Returns how
   * many, which is zero only at the end.
   */
  int read(Object target, long targetOffset, int most) throws IOException {
    lock.lock();
    try {
      Payload next = peekReadable();
      if (next == null) {
        return 0;
      }
      entered = false;
      return next.moveTo(target, targetOffset, most);
    } finally {
      lock.unlock();
    }
  }

  boolean hasMore() throws IOException {
    lock.lock();
    try {
      return peekReadable() != null;
    } finally {
      lock.unlock();
    }
  }

  /** Like {@link #peek}, but returns null at a block boundary until {@link #nextBlock}. */
  private @Nullable Payload peekReadable() throws IOException {
    Payload next = peek();
    return next != null && endsWithEachBlock && next.startsBlock && !entered ? null : next;
  }

  /** Returns the payload with the next byte, or null at the end. */
  private @Nullable Payload peek() throws IOException {
    if (failure != null) {
      throw SparkShims.rethrow(failure);
    }
    if (released) {
      throw new IOException(ReadTask.ENDED);
    }
    try {
      return savedBytes > 0 && hasSaved() ? saved.element() : peekFetched();
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  private boolean hasSaved() {
    if (saved.element().left == 0) {
      saved.remove();
    }
    if (saved.isEmpty()) {
      dropSaved();
    }
    return !saved.isEmpty();
  }

  private void dropSaved() {
    saved.clear();
    readers.returnSaved(savedBytes);
    savedBytes = 0;
  }

  private @Nullable Payload peekFetched() throws IOException {
    idle = false;
    // A corrupt header ends the fetch here. The scheduler's next() rechecks it and throws.
    while (current.left == 0 && !loadFrame()) {
      if (wasSuspended && !wasResumed) {
        wasResumed = true;
        readers.countResumed(1);
      }
      frames = FrameIterator.none();
      readers.activate(this);
      FrameIterator fetched = scheduler.next();
      if (fetched == null) {
        return null;
      }
      frames = fetched;
      // Try again to suspend the readers that other threads were using before the fetch.
      readers.activate(this);
    }
    return current;
  }

  /** Steps to the current fetch's next frame, and returns whether there is one. */
  private boolean loadFrame() throws IOException {
    if (!frames.hasNext() || !frames.nextIsWellFormed()) {
      return false;
    }
    frame = frames.next();
    current.base = Frame.codec(frame).isCompressed() ? decompressor.decompress(frame) : null;
    current.offset = current.base == null ? Frame.payload(frame) : Platform.BYTE_ARRAY_OFFSET;
    current.left = Frame.rawBytes(frame);
    current.startsBlock = Frame.sequence(frame) == 0;
    current.skip(Math.min(resumeOffset, current.left));
    resumeOffset = 0;
    return true;
  }

  /** Frees the reader's receive buffers, unless another thread is using them. */
  void trySuspend() {
    if (lock.tryLock()) {
      try {
        suspend();
      } finally {
        lock.unlock();
      }
    }
  }

  /** Suspends a reader that holds a lease, if it has read nothing since the last such call. */
  void suspendIfIdle() {
    if (lock.tryLock()) {
      try {
        if (idle && scheduler.holdsLease()) {
          suspend();
        }
        idle = true;
      } finally {
        lock.unlock();
      }
    }
  }

  /** Runs for another reader or the timer, so a failure is kept for the consumer's next read. */
  private void suspend() {
    try {
      if (failure == null && !released && wasResumed) {
        save();
      }
      long resumeAt =
          failure != null || released
              ? 0
              : current.left > 0 ? frame : frames.hasNext() ? frames.peek() : 0;
      int offset = resumeAt == 0 || current.left == 0 ? 0 : Frame.rawBytes(frame) - current.left;
      if (scheduler.suspend(resumeAt)) {
        resumeOffset = resumeAt == 0 ? resumeOffset : offset;
        wasSuspended = true;
        dropFetch();
      }
    } catch (Throwable e) {
      failure = failure == null ? e : failure;
    }
  }

  /** Moves unread bytes of the current fetch to the heap, as far as the task's budget allows. */
  private void save() throws IOException {
    long granted = readers.takeSaved();
    long room = granted;
    try {
      while (room > SAVED_OVERHEAD_BYTES && (current.left > 0 || loadFrame())) {
        byte[] bytes = new byte[(int) Math.min(current.left, room - SAVED_OVERHEAD_BYTES)];
        Payload copy = new Payload();
        copy.base = bytes;
        copy.offset = Platform.BYTE_ARRAY_OFFSET;
        copy.startsBlock = current.startsBlock;
        copy.left = current.moveTo(bytes, copy.offset, bytes.length);
        saved.add(copy);
        room -= bytes.length + SAVED_OVERHEAD_BYTES;
      }
    } finally {
      savedBytes += granted - room;
      readers.returnSaved(room);
    }
  }

  private void dropFetch() {
    frames = FrameIterator.none();
    current.base = null;
    current.left = 0;
    decompressor.close();
    decompressor = new Decompressor();
    readers.deactivate(this);
  }

  /** Frees everything for good. Throws if bytes that were read in place have changed since. */
  void release() {
    lock.lock();
    try {
      if (!released) {
        released = true;
        readers.countResumed(wasResumed ? -1 : 0);
        dropSaved();
        dropFetch();
        try (scheduler) {
          scheduler.checkDelivered();
        }
      }
    } finally {
      lock.unlock();
    }
  }
}
