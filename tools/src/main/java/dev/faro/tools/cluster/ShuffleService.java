package dev.faro.tools.cluster;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.server.TransportServer;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/** Spark's external shuffle service in this JVM, on loopback. A local cluster starts none. */
public final class ShuffleService implements Closeable {
  public static final String ENABLED = "spark.shuffle.service.enabled";

  private final ExternalBlockHandler handler;
  private final TransportContext context;
  private final TransportServer server;

  public ShuffleService() throws IOException {
    TransportConf conf = new TransportConf("shuffle", new MapConfigProvider(Map.of()));
    handler = new ExternalBlockHandler(conf, null);
    context = new TransportContext(conf, handler);
    server = context.createServer("127.0.0.1", 0, List.of());
  }

  /** Returns the Spark settings that make an application use this service. */
  public Map<String, String> settings() {
    return Map.of(ENABLED, "true", "spark.shuffle.service.port", String.valueOf(server.getPort()));
  }

  @Override
  public void close() {
    server.close();
    context.close();
    handler.close();
  }
}
