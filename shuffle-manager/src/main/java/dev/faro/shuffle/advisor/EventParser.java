package dev.faro.shuffle.advisor;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Streams the events of a log as JSON, so that any Spark reads the logs of any other. The body of
 * an unwanted event, such as a query plan of many megabytes, is never held in memory.
 */
final class EventParser implements Closeable {
  static final String TYPE = "Event";
  static final ObjectMapper JSON =
      new ObjectMapper(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxNestingDepth(Integer.MAX_VALUE)
                          .maxStringLength(Integer.MAX_VALUE)
                          .build())
                  .build())
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  private final JsonParser parser;
  private final Set<String> wanted;

  EventParser(InputStream text, Set<String> wanted) throws IOException {
    this.parser = JSON.createParser(text);
    this.wanted = wanted;
  }

  /** Returns the next event, of which an unwanted one has only its type, or null at the end. */
  @Nullable JsonNode next() throws IOException {
    JsonToken first = parser.nextToken();
    if (first == null) {
      return null;
    }
    String type =
        first == JsonToken.START_OBJECT && TYPE.equals(parser.nextFieldName())
            ? parser.nextTextValue()
            : null;
    if (type == null) {
      throw new JsonParseException(parser, "this is no event");
    }
    ObjectNode event = JSON.createObjectNode().put(TYPE, type);
    for (String field; (field = parser.nextFieldName()) != null; ) {
      parser.nextToken();
      if (wanted.contains(type)) {
        event.set(field, JSON.readTree(parser));
      } else {
        parser.skipChildren();
      }
    }
    return event;
  }

  @Override
  public void close() throws IOException {
    parser.close();
  }
}
