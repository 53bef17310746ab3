package dev.faro.it.ecosystem;

import java.util.Arrays;
import org.apache.spark.sql.SparkSession;

/**
 * A Spark Connect client, run on the client's jar. It opens a session on the server in {@code
 * SPARK_REMOTE}, adds jars to it, and runs SQL statements.
 *
 * <pre>ConnectClient 'STATEMENT;...' [JAR]...</pre>
 */
public final class ConnectClient {
  private ConnectClient() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    SparkSession session = SparkSession.builder().getOrCreate();
    for (String jar : Arrays.asList(args).subList(1, args.length)) {
      // Spark 3.5 has this method only in the client's jar, which the tests are not compiled with.
      SparkSession.class.getMethod("addArtifact", String.class).invoke(session, jar);
    }
    for (String statement : args[0].split(";", -1)) {
      session.sql(statement).collectAsList();
    }
    session.close();
  }
}
