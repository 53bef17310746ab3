package dev.faro.it.ecosystem;

import static org.apache.commons.lang3.reflect.MethodUtils.invokeMethod;
import static org.apache.commons.lang3.reflect.MethodUtils.invokeStaticMethod;

import java.util.Arrays;

/**
 * A program that opens a session on this host's Spark Connect server, adds jars to it, and runs SQL
 * statements. It uses Spark's own gRPC client, which is the same in Spark 3.5 and 4.
 *
 * <pre>ConnectClient 'STATEMENT;...' [JAR]...</pre>
 */
public final class ConnectClient {
  private ConnectClient() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Object builder =
        invokeStaticMethod(
            Class.forName("org.apache.spark.sql.connect.client.SparkConnectClient"), "builder");
    Object client = invokeMethod(invokeMethod(builder, "host", "127.0.0.1"), "build");
    for (String jar : Arrays.asList(args).subList(1, args.length)) {
      invokeMethod(client, "addArtifact", jar);
    }
    for (String statement : args[0].split(";", -1)) {
      var responses =
          (scala.collection.Iterator<?>) invokeMethod(client, "execute", planOf(statement));
      while (responses.hasNext()) {
        responses.next();
      }
    }
    invokeMethod(client, "shutdown");
  }

  private static Object planOf(String statement) throws ReflectiveOperationException {
    Object plan =
        invokeStaticMethod(Class.forName("org.apache.spark.connect.proto.Plan"), "newBuilder");
    Object command = invokeMethod(invokeMethod(plan, "getCommandBuilder"), "getSqlCommandBuilder");
    invokeMethod(command, "setSql", statement);
    return invokeMethod(plan, "build");
  }
}
