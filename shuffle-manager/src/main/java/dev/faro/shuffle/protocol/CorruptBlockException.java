package dev.faro.shuffle.protocol;

import java.io.IOException;

/** Bytes fail their checksum, or are not the ones that were asked for. */
public final class CorruptBlockException extends IOException {
  private static final long serialVersionUID = 1;

  public CorruptBlockException(String message) {
    super(message);
  }

  public CorruptBlockException(long mapId, String problem) {
    this("the data of map " + mapId + " " + problem);
  }
}
