package dev.faro.shuffle.advisor;

import static dev.faro.shuffle.advisor.FakeLog.MIB;
import static dev.faro.shuffle.advisor.FakeLog.rank;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.IntRange;
import org.apache.commons.io.FileUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.io.CompressionCodec$;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However a log was saved, it gives the plain file's advice, or says what is wrong with it. */
class LogFormsTest {
  private static final FakeLog LOG =
      FakeLog.shuffling("orders").stage(2, 3_000, 100 * MIB).stage(3, 0, 0).stage(4, 10, MIB);

  @TempDir Path folder;
  @TempDir Path elsewhere;

  private void assertAsPlain(Path... places) throws IOException {
    Ranking ranking = rank(places);
    assertThat(ranking.unread()).isEmpty();
    assertThat(ranking.applications())
        .singleElement()
        .usingRecursiveComparison()
        .ignoringFields("log")
        .isEqualTo(LOG.assessIn(elsewhere));
  }

  private static Path compress(Path file, String codec, String text) throws IOException {
    try (OutputStream out =
        CompressionCodec$.MODULE$
            .createCodec(
                new SparkConf(false).set("spark.io.compression.lz4.blockSize", "1k"), codec)
            .compressedContinuousOutputStream(Files.newOutputStream(file))) {
      out.write(text.getBytes(UTF_8));
    }
    return file;
  }

  @ParameterizedTest
  @ValueSource(strings = {"lz4", "lzf", "snappy", "zstd"})
  void readsEachOfSparksCodecs(String codec) throws IOException {
    assertAsPlain(compress(folder.resolve("app-1." + codec), codec, LOG.text()));
    assertAsPlain(compress(folder.resolve("app-1." + codec + ".inprogress"), codec, LOG.text()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.json", "app-1.inprogress", "10:30 copy (1) #2 100%.txt"})
  void readsAPlainLogOfAnyName(String name) throws IOException {
    assertAsPlain(LOG.writeTo(folder.resolve(name)));
    assertAsPlain(folder);
  }

  @Test
  void readsWhatAnEditorOrGzipSaved() throws IOException {
    String windows = LOG.text().replace("\n", "\r\n\r\n");
    assertAsPlain(Files.writeString(folder.resolve("marked"), '\uFEFF' + windows));
    assertAsPlain(Files.writeString(folder.resolve("wide"), windows, UTF_16));
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(folder.resolve("a.gz")))) {
      out.write(LOG.text().getBytes(UTF_8));
    }
    assertAsPlain(folder.resolve("a.gz"));
  }

  /** Writes two events a file, so that index 10 must sort after 9. */
  private Path rolled() throws IOException {
    Path log = Files.createDirectory(folder.resolve("eventlog_v2_app-1"));
    Files.createFile(log.resolve("appstatus_app-1"));
    Files.writeString(log.resolve(".events_1_app-1.zstd.crc"), "stale");
    List<String> lines = LOG.lines();
    for (int i = 0; i < lines.size(); i += 2) {
      Path part = log.resolve("events_" + (i / 2 + 1) + "_app-1.zstd");
      compress(part, "zstd", String.join("\n", lines.subList(i, i + 2)));
    }
    return log;
  }

  @Test
  void readsARolledLogOnceHoweverItIsNamed() throws IOException {
    Path log = rolled();

    assertAsPlain(log);
    assertAsPlain(folder, log, log.resolve("events_2_app-1.zstd"), log.resolve("appstatus_app-1"));
    Files.delete(log.resolve("appstatus_app-1"));
    assertAsPlain(Files.move(log, folder.resolve("renamed")));
  }

  @Test
  void readsTheHistoryServersDownload() throws IOException {
    Path log = rolled();
    Path zip = folder.resolve("eventLogs-app-1.zip");
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(zip))) {
      for (String name : log.toFile().list()) {
        out.putNextEntry(new ZipEntry(log.getFileName() + "/" + name));
        Files.copy(log.resolve(name), out);
      }
    }

    assertAsPlain(zip);
    assertThat(rank(zip).applications().get(0).log()).isEqualTo(zip + "/eventlog_v2_app-1");
  }

  @Test
  void saysWhenARolledLogIsNotWhole() throws IOException {
    Path log = rolled();
    Files.writeString(log.resolve("events_12_app-1.zstd"), "damaged");
    assertThat(rank(log).applications().get(0).notes()).singleElement(STRING).contains("damaged");

    Files.delete(log.resolve("events_12_app-1.zstd"));
    assertThat(rank(log).applications().get(0).notes())
        .singleElement(STRING)
        .contains("lacks a file");

    String head = String.join("\n", LOG.lines().subList(0, 3));
    compress(log.resolve("events_12_app-1.zstd.compact"), "zstd", head);
    Assessment compacted = rank(log).applications().get(0);
    assertThat(compacted.notes()).anyMatch(note -> note.contains("compacted"));
    assertThat(compacted.taskMillis()).isZero();
  }

  @Test
  void aBadFileGetsOneLineAndTheOthersAreRead() throws IOException {
    LOG.writeTo(folder.resolve("good"));
    Files.writeString(folder.resolve("a.csv"), "city,amount\nOslo,1\n");
    Files.writeString(folder.resolve("b.json"), "{\"name\": 1}");
    Files.write(folder.resolve("c.bin"), new byte[] {0, 0, -1, -2, 7});
    Files.writeString(folder.resolve("d.zstd"), "not compressed at all");
    Files.createFile(folder.resolve("e.inprogress"));
    List<String> lines = new ArrayList<>();

    Ranking ranking =
        new Advisor(lines::add, Duration.ofDays(1))
            .rank(List.of(folder + "/absent", elsewhere.toString(), folder.toString()), "faro.jar");

    assertThat(ranking.applications()).extracting(Assessment::name).containsExactly("orders");
    assertThat(String.join("\n", lines))
        .matches(
            """
            .*/absent does not exist; .*
            .* holds no files; .*
            .*/a.csv is no Spark event log; .*
            .*/b.json is no Spark event log; .*
            .*/c.bin is no Spark event log; .*
            .*/d.zstd cannot be read .*
            .*/e.inprogress holds no events; .*\
            """);
  }

  @Test
  void snappysErrorIsDamageToo() throws IOException {
    Path file = compress(folder.resolve("app.snappy"), "snappy", LOG.text());
    byte[] bytes = Files.readAllBytes(file);
    // The first chunk's length follows a header of 16 bytes.
    bytes[16] = -1;

    assertThat(rank(Files.write(file, bytes)).unread()).hasSize(1);
  }

  @Test
  void keepsThePartsOfTwoApplicationsInOneFolderApart() throws IOException {
    LOG.writeTo(folder.resolve("events_1_app-1"));
    compress(folder.resolve("events_1_app-2.zstd"), "zstd", FakeLog.shuffling("other").text());

    assertThat(rank(folder).applications())
        .extracting(Assessment::name)
        .containsExactly("orders", "other");
  }

  @Test
  void showsProgress() throws IOException {
    List<String> lines = new ArrayList<>();
    Path log = LOG.writeTo(folder.resolve("app-1"));

    new Advisor(lines::add, Duration.ZERO).rank(List.of(log.toString()), "faro.jar");

    assertThat(lines).contains("reading log 1 of 1, " + log + ": 5 events so far");
  }

  @Property(tries = 100, seed = "1")
  void aLogCutAnywhereGivesWhatItHasAndSaysSo(
      @ForAll @DoubleRange(min = 0.3, max = 0.95) double share, @ForAll boolean compressed)
      throws IOException {
    Path scratch = Files.createTempDirectory("faro-test");
    try {
      Path file =
          compressed
              ? compress(scratch.resolve("app.lz4"), "lz4", LOG.text())
              : LOG.writeTo(scratch.resolve("app"));
      Assessment whole = rank(file).applications().get(0);
      byte[] bytes = Files.readAllBytes(file);
      Files.write(file, Arrays.copyOf(bytes, (int) (bytes.length * share)));

      Assessment cut = rank(file).applications().get(0);

      assertThat(cut.name()).isEqualTo("orders");
      assertThat(cut.notes()).anyMatch(note -> note.contains("cut off"));
      assertThat(cut.taskMillis()).isBetween(share > 0.5 ? 20_000L : 0L, whole.taskMillis());
    } finally {
      FileUtils.deleteDirectory(scratch.toFile());
    }
  }

  @Property(tries = 500, seed = "2")
  void aChangedByteNeverEndsTheCommand(
      @ForAll @IntRange(max = 4000) int place,
      @ForAll byte value,
      @ForAll @IntRange(max = 4) int form)
      throws IOException {
    String codec = List.of("json", "lz4", "lzf", "snappy", "zstd").get(form);
    Path file = Files.createTempFile("faro-test", "." + codec);
    try {
      byte[] bytes =
          Files.readAllBytes(form == 0 ? LOG.writeTo(file) : compress(file, codec, LOG.text()));
      bytes[place % bytes.length] = value;
      Ranking ranking = rank(Files.write(file, bytes));

      assertThat(ranking.applications().size() + ranking.unread().size()).isOne();
      assertThat(ranking.toJson() + ranking.toText()).doesNotContain("NaN", "Infinity");
    } finally {
      Files.delete(file);
    }
  }
}
