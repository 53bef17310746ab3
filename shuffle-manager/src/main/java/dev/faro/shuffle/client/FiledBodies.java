package dev.faro.shuffle.client;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.shuffle.client.Bodies.Want;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.DirectoryEntry;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.util.List;

/** Brings the bytes of a device block from the pages in its map's files. */
record FiledBodies(ReadTask task, Bodies.Origin origin, Want want, CudaDriver gpu) {
  /** Returns when the bytes are in their target. Else the fetch has failed, or the GPU has. */
  void fetch() throws MemoryException {
    RemoteExecutor owner = origin.owner();
    long copied = 0;
    for (List<PendingRange> left = pages(); !left.isEmpty(); ) {
      Extent buffer = task.routes.receivePool().allocatePastCap(task.routes.windowBytes());
      Attempt next = task.failover.next(owner, origin.map());
      try (FiledWindow window = new FiledWindow(task, next, left, buffer)) {
        task.awaitOrAbandon(next, window.start());
        Fetch.Contents contents = window.open();
        List<PendingRange> rest = new FrameVerifier(task.shuffleId, left, contents).unfinished;
        copied += copyUp(new FrameIterator(contents.chunks()));
        left = rest;
      } catch (MemoryException localTrouble) {
        throw localTrouble;
      } catch (IOException e) {
        task.recover(next, e);
      }
    }
    if (copied != want.range().length()) {
      throw task.fetchFailed(owner, origin.map(), new IOException(BodyWindow.LOST));
    }
  }

  private List<PendingRange> pages() {
    if (want.range().length() == 0) {
      return List.of();
    }
    int partitions = task.listing.partitions();
    int first = DirectoryEntry.partitionOfPage(want.range().position(), partitions);
    int end = DirectoryEntry.partitionOfPage(want.range().end() - 1, partitions) + 1;
    var slice = new FetchRequest.Slice(want.range().mapId(), Cursor.of(first, 0), end);
    return List.of(new PendingRange(slice, origin.map().mapIndex(), end - first, first - 1, -1, 0));
  }

  private long copyUp(FrameIterator pages) throws MemoryException {
    long copied = 0;
    while (pages.hasNext()) {
      long page = pages.next();
      long start =
          (long) (Frame.partition(page) - task.listing.partitions()) * DirectoryEntry.PAGE_BYTES;
      long from = Math.max(start, want.range().position());
      long bytes = Math.min(start + Frame.storedBytes(page), want.range().end()) - from;
      if (bytes > 0) {
        gpu.copy(
            Frame.payload(page) + from - start,
            want.target().address() + from - want.range().position(),
            bytes);
        copied += bytes;
      }
    }
    return copied;
  }
}
