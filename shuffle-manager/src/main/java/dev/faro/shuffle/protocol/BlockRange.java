package dev.faro.shuffle.protocol;

/** A part of one map's output that a reducer asks for. */
public sealed interface BlockRange permits FrameRange, ByteRange {
  long mapId();
}
