package dev.faro.shuffle.device;

import java.io.Serializable;

/** Supplies the memory that a reduce task's blocks arrive in, for code that must own it. */
@FunctionalInterface
public interface DeviceAllocator extends Serializable {
  /**
   * Returns a block of exactly so many bytes, at least one, in device memory that no queued work
   * uses. The task receives that same block, with its metadata set. If the task ends first, the
   * shuffle closes it, perhaps on another thread.
   */
  DeviceBlock allocate(long length);
}
