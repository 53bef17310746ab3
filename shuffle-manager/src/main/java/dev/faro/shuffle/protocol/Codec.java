package dev.faro.shuffle.protocol;

import java.util.List;
import java.util.Locale;

/** How a frame's payload is stored. A constant's position is its code in the frame's header. */
public enum Codec {
  RAW,
  /** Stored raw, and not to be compressed later. */
  INCOMPRESSIBLE,
  LZ4,
  ZSTD,
  SNAPPY;

  /** Takes a value of {@code spark.io.compression.codec}. LZ4 stands in for any other codec. */
  public static Codec forSparkCodec(String name) {
    return switch (name.trim().toLowerCase(Locale.ROOT)) {
      case "zstd", "org.apache.spark.io.zstdcompressioncodec" -> ZSTD;
      case "snappy", "org.apache.spark.io.snappycompressioncodec" -> SNAPPY;
      default -> LZ4;
    };
  }

  /** The codecs that a request may name. A codec's position here is its code in the request. */
  static List<Codec> ofLinks() {
    return List.of(RAW, LZ4, ZSTD);
  }

  public boolean isCompressed() {
    return this != RAW && this != INCOMPRESSIBLE;
  }
}
