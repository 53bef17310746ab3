package dev.faro.shuffle.advisor;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.faro.shuffle.metrics.FaroEvent;
import dev.faro.shuffle.metrics.Summary;
import java.io.CharConversionException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.SnappyError;

/** Reads one application's event log, as far as it can be read. */
final class Replay {
  private static final String NO_EVENT_LOG =
      "is no Spark event log; name one that spark.eventLog.enabled wrote, with its extension if it"
          + " is compressed";

  private final LogFiles log;
  private final Jobs jobs = new Jobs();
  private final Summary onFaro = new Summary();
  private String sparkVersion = "";
  private Environment environment = Environment.of("", MissingNode.getInstance());
  private JsonNode start = MissingNode.getInstance();
  private boolean ended;
  private long events;
  private @Nullable Throwable damage;

  private final Map<String, Consumer<JsonNode>> handlers =
      Map.ofEntries(
          on("SparkListenerLogStart", event -> sparkVersion = event.path("Spark Version").asText()),
          on("SparkListenerEnvironmentUpdate", this::configure),
          on("SparkListenerApplicationStart", event -> start = event),
          on("SparkListenerApplicationEnd", event -> ended = true),
          on("SparkListenerJobStart", jobs::jobStarts),
          on("SparkListenerJobEnd", jobs::jobEnds),
          on("SparkListenerTaskEnd", jobs::taskEnds),
          on(
              FaroEvent.class.getName(),
              event -> onFaro.add(EventParser.JSON.convertValue(event, FaroEvent.class))));

  /**
   * What the log says of the application.
   *
   * @param onFaro the sum of Faro's own events
   * @param gaps sentences on what the log lacks
   */
  record Application(
      String log,
      String id,
      String name,
      Environment environment,
      Jobs.Totals totals,
      Summary onFaro,
      List<String> gaps) {}

  Replay(LogFiles log) {
    this.log = log;
  }

  private static Map.Entry<String, Consumer<JsonNode>> on(String type, Consumer<JsonNode> handler) {
    return Map.entry(type, handler);
  }

  private void configure(JsonNode update) {
    environment = Environment.of(sparkVersion, update);
    jobs.configure(environment);
  }

  /** Returns nothing, and tells {@code unread} why, if the log has not even one event. */
  Optional<Application> run(LongConsumer eventsSoFar, Consumer<Unread> unread) {
    for (Path part : log.parts()) {
      try (InputStream text = log.open(part);
          EventParser parser = new EventParser(text, handlers.keySet())) {
        for (JsonNode event; (event = parser.next()) != null; ) {
          handlers.getOrDefault(event.path(EventParser.TYPE).asText(), other -> {}).accept(event);
          eventsSoFar.accept(++events);
        }
      } catch (IOException | RuntimeException | SnappyError | LinkageError e) {
        // Some codecs report damage unchecked, and a codec's native library may not load.
        damage = e;
      }
    }
    if (events == 0) {
      unread.accept(whyUnread());
      return Optional.empty();
    }
    String attempt = start.path("App Attempt ID").asText();
    return Optional.of(
        new Application(
            log.name(),
            start.path("App ID").asText() + (attempt.isEmpty() ? "" : "_" + attempt),
            start.path("App Name").asText(log.name()),
            environment,
            jobs.finish(),
            onFaro,
            gaps()));
  }

  private Unread whyUnread() {
    if (damage == null || damage instanceof EOFException) {
      return new Unread(log.name(), "holds no events; if its application is running, try later");
    }
    return damage instanceof JsonProcessingException || damage instanceof CharConversionException
        ? new Unread(log.name(), NO_EVENT_LOG)
        : Unread.because(log.name(), damage);
  }

  private List<String> gaps() {
    List<String> gaps = new ArrayList<>();
    if (!ended) {
      gaps.add(
          "The log is cut off, or still in progress. The figures are from its first %d events."
              .formatted(events));
    } else if (damage != null) {
      gaps.add("A part of the log is damaged. The figures are from the rest.");
    }
    if (!log.whole()) {
      gaps.add("The log has been compacted, or lacks a file. The figures are from the rest.");
    }
    return gaps;
  }
}
