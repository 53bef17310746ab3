package dev.faro.it.harness;

import java.util.List;
import java.util.SplittableRandom;

/**
 * A generated table of a key {@code k} and a string {@code s}, in which some rows compress very
 * differently from the rest.
 *
 * @param roughCompressedBytes about what LZ4 makes of the table, to choose size limits by
 */
public record UnevenData(String sql, int partitions, long roughCompressedBytes) {
  public static final int KEYS = 5000;
  public static final String BLANKS = "repeat(' ', 384)";
  public static final String HEX_DIGITS =
      "concat(sha2(string(id), 512), sha2(string(-id), 512), sha2(string(id) || 'x', 512))";

  /** An expression of {@code id} and {@code k}, and about what a row of it compresses to. */
  private record Text(String sql, int rowBytes) {}

  private static final List<Text> COMPRESSIBLE =
      List.of(
          new Text(BLANKS, 6),
          // Each key repeats one string, so a partition compresses by how few keys it has.
          new Text("repeat(sha2(string(k), 256), 6)", 40));

  private static final List<Text> INCOMPRESSIBLE =
      List.of(
          new Text(HEX_DIGITS, 390),
          new Text("rpad(base64(unhex(sha2(string(id), 512))), 384, ' ')", 100),
          // Twenty strings in all, which only a long block repeats.
          new Text(HEX_DIGITS.replace("id", "pmod(hash(id), 20)"), 100));

  /** Blocks range from a row or two, with 2,500 partitions, to megabytes, with 16. */
  private static final int[] PARTITIONS = {16, 64, 200, 1000, 2500};

  private static final int[] MAPS = {2, 4, 8};

  public static UnevenData of(long seed, int rows) {
    SplittableRandom random = new SplittableRandom(seed);
    int partitions = PARTITIONS[(int) (seed % PARTITIONS.length)];
    int maps = MAPS[random.nextInt(MAPS.length)];
    int hotPercent = random.nextBoolean() ? 0 : random.nextInt(2, 40);
    int percent = random.nextInt(2, 50);
    // The rows that differ are the low keys, scattered keys, each block's head, or the hot key.
    int layout = random.nextInt(hotPercent == 0 ? 3 : 4);
    String differs =
        switch (layout) {
          case 0 -> "k < " + KEYS * percent / 100;
          case 1 -> "pmod(hash(k), %d) < %d".formatted(partitions, 1 + partitions * percent / 100);
          case 2 -> "id %% %d < %d".formatted(rows / maps, rows / maps * percent / 100);
          default -> "k = " + KEYS / 2;
        };
    Text compressible = COMPRESSIBLE.get(random.nextInt(COMPRESSIBLE.size()));
    Text incompressible = INCOMPRESSIBLE.get(random.nextInt(INCOMPRESSIBLE.size()));
    boolean mostlyCompressible = random.nextBoolean();
    Text usual = mostlyCompressible ? compressible : incompressible;
    Text different = mostlyCompressible ? incompressible : compressible;

    String key =
        "if(pmod(xxhash64(id, 1), 100) < %d, %d, pmod(xxhash64(id, %d), %d))"
            .formatted(hotPercent, KEYS / 2, seed + 2, KEYS);
    String sql =
        "SELECT k, if(%s, %s, %s) s FROM (SELECT id, %s k FROM range(0, %d, 1, %d))"
            .formatted(differs, different.sql, usual.sql, key, rows, maps);
    long differentRows = (long) rows * (layout == 3 ? hotPercent : percent) / 100;
    long bytes = differentRows * different.rowBytes + (rows - differentRows) * usual.rowBytes;
    return new UnevenData(sql, partitions, bytes + 100L * maps * partitions);
  }
}
