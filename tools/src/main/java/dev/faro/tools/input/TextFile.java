package dev.faro.tools.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** A text file, plain or gzipped, and its character set. */
record TextFile(Path path, Charset charset) {
  /** What a spreadsheet saves as plain "CSV" in western Europe and the Americas. */
  private static final Charset WINDOWS_1252 = Charset.forName("windows-1252");

  /**
   * Takes the character set from the byte-order mark. Without one, the text is UTF-8 if it is valid
   * as such, and else Windows-1252. A table has too few words for a statistical detector: ICU and
   * juniversalchardet both misread files that hold one or two accented letters.
   */
  static TextFile detect(Path path) throws IOException {
    try (BOMInputStream bytes = openAfterBom(path)) {
      if (bytes.hasBOM()) {
        return new TextFile(path, Charset.forName(bytes.getBOMCharsetName()));
      }
      new InputStreamReader(bytes, UTF_8.newDecoder()).transferTo(Writer.nullWriter());
      return new TextFile(path, UTF_8);
    } catch (CharacterCodingException notUtf8) {
      return new TextFile(path, WINDOWS_1252);
    }
  }

  /** Opens the text after any byte-order mark. Reading fails on bytes that are not valid. */
  BufferedReader open() throws IOException {
    return new BufferedReader(new InputStreamReader(openAfterBom(path), charset.newDecoder()));
  }

  private static BOMInputStream openAfterBom(Path path) throws IOException {
    return BOMInputStream.builder()
        .setInputStream(openUncompressed(path))
        .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
        .get();
  }

  private static InputStream openUncompressed(Path path) throws IOException {
    InputStream bytes = new BufferedInputStream(Files.newInputStream(path));
    bytes.mark(2);
    byte[] signature = bytes.readNBytes(2);
    bytes.reset();
    return GzipCompressorInputStream.matches(signature, signature.length)
        ? new GZIPInputStream(bytes)
        : bytes;
  }
}
