package dev.faro.tools.bench;

import org.apache.spark.sql.SparkSession;

/** A shuffled join of which nine rows in ten have one key, for adaptive execution to split. */
record SkewedJoin(long records) implements Workload {
  private static final int KEYS = 100_000;
  private static final int MAPS = 64;
  private static final String DIGEST =
      "SELECT count(*), bit_xor(xxhash64(id, amount, label)) FROM ";

  @Override
  public String name() {
    return "skewed-join";
  }

  @Override
  public long bytes() {
    return records * 36;
  }

  @Override
  public String run(SparkSession spark) {
    String labels = "(SELECT id AS key, concat('key-', id) AS label FROM range(" + KEYS + "))";
    return spark
        .sql(
            DIGEST
                + "(SELECT /*+ MERGE(l) */ * FROM "
                + facts()
                + " JOIN "
                + labels
                + " l USING (key))")
        .collectAsList()
        .toString();
  }

  @Override
  public String expected(SparkSession spark) {
    return spark
        .sql(DIGEST + "(SELECT *, concat('key-', key) AS label FROM " + facts() + ")")
        .collectAsList()
        .toString();
  }

  private String facts() {
    return "(SELECT id, xxhash64(id, 1) AS amount, if(id %% 10 = 0, pmod(xxhash64(id), %d), 0) AS key FROM range(0, %d, 1, %d))"
        .formatted(KEYS, records, MAPS);
  }
}
