package dev.faro.shuffle.client;

import java.io.IOException;

/** An executor says that it does not have a map's output. */
final class MissingBlockException extends IOException {
  private static final long serialVersionUID = 1;

  final transient PendingRange range;

  MissingBlockException(PendingRange range) {
    super(
        range instanceof PendingRange.Bytes
            ? "it has lost the bytes of a device block, or they fail their checksum"
            : "it no longer has the output of map " + range.range().mapId());
    this.range = range;
  }
}
