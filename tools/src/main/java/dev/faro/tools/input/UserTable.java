package dev.faro.tools.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * A user's file, checked, under a plain name: Spark would take parts of its own name for a glob or
 * a URL's scheme, and skip it if it began with a dot or an underscore.
 *
 * @param names a CSV file's columns; none for Parquet
 * @param casts the SQL that gives each of those its type
 */
public record UserTable(String path, List<String> names, List<String> casts, String summary)
    implements Serializable {

  /** Checks the file without Spark, so that a bad file is reported before any executor starts. */
  public static UserTable open(Path file, Path scratch) {
    try {
      if (isParquet(file)) {
        Path link = Files.createSymbolicLink(scratch.resolve("input"), file.toAbsolutePath());
        return new UserTable(link.toString(), List.of(), List.of(), "Parquet");
      }
      Path copy = scratch.resolve("input.json");
      CsvFile csv = CsvFile.copy(file, copy);
      List<String> casts =
          IntStream.range(0, csv.names().size())
              .mapToObj(i -> csv.formats().get(i).toSql("c" + i))
              .toList();
      return new UserTable(copy.toString(), csv.names(), casts, csv.summary());
    } catch (CommandException | IOException e) {
      throw new CommandException("cannot read " + file + ": " + e.getMessage(), e);
    }
  }

  /** Makes this the table {@code input}, and returns its columns and their types. */
  public String register(SparkSession spark) {
    Dataset<Row> table = names.isEmpty() ? spark.read().parquet(path) : readCopy(spark);
    table.createOrReplaceTempView("input");
    return String.join(
        ", ",
        Stream.of(table.schema().fields())
            .map(field -> field.name() + " " + field.dataType().simpleString())
            .toList());
  }

  private Dataset<Row> readCopy(SparkSession spark) {
    StructType schema = new StructType();
    for (int i = 0; i < names.size(); i++) {
      schema = schema.add("c" + i, DataTypes.StringType);
    }
    // Cache the table, so that the warm-up parses the text and the timed run does not.
    return spark
        .read()
        .schema(schema)
        .json(path)
        .selectExpr(casts.toArray(String[]::new))
        .toDF(names.toArray(String[]::new))
        .cache();
  }

  private static boolean isParquet(Path file) throws IOException {
    if (!Files.exists(file)) {
      throw new CommandException("there is no such file");
    }
    if (!Files.isReadable(file)) {
      throw new CommandException("permission denied");
    }
    if (Files.isDirectory(file)) {
      try (Stream<Path> files = Files.walk(file.toRealPath())) {
        for (Path inside : (Iterable<Path>) files.filter(Files::isRegularFile)::iterator) {
          if (magic(inside).equals("PAR1")) {
            return true;
          }
        }
      }
      throw new CommandException("the folder holds no Parquet file; for CSV, name one file");
    }
    if (!Files.isRegularFile(file)) {
      throw new CommandException("it is a pipe or a device; save the data to a file");
    }
    String magic = magic(file);
    if (magic.isEmpty()) {
      throw new CommandException("it is empty");
    }
    if (magic.equals("PK\3\4")) {
      throw new CommandException("it is a spreadsheet or a zip archive; save it as CSV");
    }
    if (magic.matches("(?s)(\\[\\s*)?\\{\\s*\".*|[\\[{]\\s+.*")) {
      throw new CommandException("it is JSON, and only CSV and Parquet are read");
    }
    return magic.equals("PAR1");
  }

  private static String magic(Path file) throws IOException {
    try (InputStream bytes = Files.newInputStream(file)) {
      return new String(bytes.readNBytes(4), ISO_8859_1);
    }
  }
}
