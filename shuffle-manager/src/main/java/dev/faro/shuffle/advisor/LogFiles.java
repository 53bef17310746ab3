package dev.faro.shuffle.advisor;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.spark.deploy.history.EventLogFileReader;

/**
 * The files of one application's event log.
 *
 * @param name what the user knows it by
 * @param parts one file, or those of a rolled log in order
 * @param whole false if a rolled log has been compacted or lacks a file
 */
record LogFiles(String name, FileSystem fileSystem, List<Path> parts, boolean whole) {
  private static final Set<String> SPARK_CODECS = Set.of("lz4", "lzf", "snappy", "zstd");

  /** Returns a part's text. Spark would take any other extension, even "json", for a codec. */
  InputStream open(Path part) throws IOException {
    String finished =
        StringUtils.removeEnd(StringUtils.removeEnd(part.getName(), ".inprogress"), ".compact");
    if (SPARK_CODECS.contains(FilenameUtils.getExtension(finished))) {
      return EventLogFileReader.openEventLog(part, fileSystem);
    }
    CompressionCodec codec = new CompressionCodecFactory(fileSystem.getConf()).getCodec(part);
    return codec == null ? fileSystem.open(part) : codec.createInputStream(fileSystem.open(part));
  }
}
