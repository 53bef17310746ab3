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
 * Copies a reader's payloads out of its windows. It touches those only under its lock, so any
 * thread may suspend or release it. A suspended source holds no window, and its next read goes on
 * at the very next byte.
 *
 * <p>In a merge of many readers, each is suspended after every record. So one that has been resumed
 * before saves unread bytes of its window on the heap, and reads those before it fetches again.
 */
final class PayloadSource {
  /** About what a saved payload takes on the heap beside its bytes. */
  private static final int SAVED_OVERHEAD_BYTES = 64;

  private final ReentrantLock lock = new ReentrantLock();
  private final FetchScheduler fetcher;
  private final OpenReaders readers;
  private final boolean endsWithEachBlock;

  /** These come before {@link #inWindow}. */
  private final Deque<Payload> saved = new ArrayDeque<>(0);

  private final Payload inWindow = new Payload();
  private FrameIterator frames = FrameIterator.none();
  private Decompressor decompressor = new Decompressor();

  /** The address of the frame that {@link #inWindow} belongs to. */
  private long frame;

  /** How much of the next frame's payload was read before a suspension. */
  private int resumeOffset;

  /** Whether {@link #nextBlock} has led into a block of which nothing has been read yet. */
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

  PayloadSource(FetchScheduler fetcher, boolean endsWithEachBlock) {
    this.fetcher = fetcher;
    this.readers = OpenReaders.of(fetcher.task());
    this.endsWithEachBlock = endsWithEachBlock;
  }

  /** Starts to fetch, unless that would mean suspending another of the task's readers. */
  void readAhead() {
    lock.lock();
    try {
      if (!released && readers.activateIfRoom(this)) {
        fetcher.readAhead();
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

  /** Returns null also at a block that only {@link #nextBlock} leads into. */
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
      return savedBytes > 0 && hasSaved() ? saved.element() : peekInWindow();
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

  private @Nullable Payload peekInWindow() throws IOException {
    idle = false;
    // The fetcher checks a window again before it leaves it, and so reports a damaged header.
    while (inWindow.left == 0 && !loadFrame()) {
      if (wasSuspended && !wasResumed) {
        wasResumed = true;
        readers.countResumed(1);
      }
      frames = FrameIterator.none();
      readers.activate(this);
      FrameIterator window = fetcher.next();
      if (window == null) {
        return null;
      }
      frames = window;
      // Readers that other threads were using could not be suspended before.
      readers.activate(this);
    }
    return inWindow;
  }

  /** Steps to the window's next frame, and returns whether there is one. */
  private boolean loadFrame() throws IOException {
    if (!frames.hasNext() || !frames.nextIsWellFormed()) {
      return false;
    }
    frame = frames.next();
    inWindow.base = Frame.codec(frame).isCompressed() ? decompressor.expand(frame) : null;
    inWindow.offset = inWindow.base == null ? Frame.payload(frame) : Platform.BYTE_ARRAY_OFFSET;
    inWindow.left = Frame.rawBytes(frame);
    inWindow.startsBlock = Frame.sequence(frame) == 0;
    inWindow.skip(Math.min(resumeOffset, inWindow.left));
    resumeOffset = 0;
    return true;
  }

  /** Frees the reader's windows, unless another thread is using them. */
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
        if (idle && fetcher.holdsLease()) {
          suspend();
        }
        idle = true;
      } finally {
        lock.unlock();
      }
    }
  }

  /** The caller is not this reader's consumer, so a failure is kept for that one's next read. */
  private void suspend() {
    try {
      if (failure == null && !released && wasResumed) {
        save();
      }
      long resumeAt =
          failure != null || released
              ? 0
              : inWindow.left > 0 ? frame : frames.hasNext() ? frames.peek() : 0;
      int offset = resumeAt == 0 || inWindow.left == 0 ? 0 : Frame.rawBytes(frame) - inWindow.left;
      if (fetcher.suspend(resumeAt)) {
        resumeOffset = resumeAt == 0 ? resumeOffset : offset;
        wasSuspended = true;
        forgetWindow();
      }
    } catch (Throwable e) {
      failure = failure == null ? e : failure;
    }
  }

  /** Moves unread bytes of the window to the heap, as far as the task's budget allows. */
  private void save() throws IOException {
    long granted = readers.takeSaved();
    long room = granted;
    try {
      while (room > SAVED_OVERHEAD_BYTES && (inWindow.left > 0 || loadFrame())) {
        byte[] bytes = new byte[(int) Math.min(inWindow.left, room - SAVED_OVERHEAD_BYTES)];
        Payload copy = new Payload();
        copy.base = bytes;
        copy.offset = Platform.BYTE_ARRAY_OFFSET;
        copy.startsBlock = inWindow.startsBlock;
        copy.left = inWindow.moveTo(bytes, copy.offset, bytes.length);
        saved.add(copy);
        room -= bytes.length + SAVED_OVERHEAD_BYTES;
      }
    } finally {
      savedBytes += granted - room;
      readers.returnSaved(room);
    }
  }

  private void forgetWindow() {
    frames = FrameIterator.none();
    inWindow.base = null;
    inWindow.left = 0;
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
        forgetWindow();
        try (fetcher) {
          fetcher.checkDelivered();
        }
      }
    } finally {
      lock.unlock();
    }
  }
}
