package dev.faro.shuffle.advisor;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/** The fields of {@code advise --json}, from its output. */
public final class AdviceSurface {
  private AdviceSurface() {}

  public static Set<String> lines(Path scratch) throws IOException {
    Path log =
        FakeLog.shuffling("orders")
            .set("spark.authenticate", "true")
            .writeTo(Files.createTempFile(scratch, "log", ""));
    JsonNode report =
        EventParser.JSON.readTree(FakeLog.rank(log, scratch.resolve("absent")).toJson());
    Set<String> lines = new TreeSet<>();
    report.properties().forEach(field -> describe(field.getKey(), field.getValue(), lines));
    for (Assessment.Verdict verdict : Assessment.Verdict.values()) {
      lines.add("json advise applications[].verdict = " + verdict.words());
    }
    return lines;
  }

  private static void describe(String path, JsonNode value, Set<String> lines) {
    JsonNode item = value.isArray() ? value.get(0) : value;
    String type = item.getNodeType().name().toLowerCase(Locale.ROOT);
    lines.add("json advise " + path + (value.isArray() ? " array of " : " ") + type);
    if (!path.endsWith("settings")) {
      String prefix = path + (value.isArray() ? "[]." : ".");
      item.properties()
          .forEach(field -> describe(prefix + field.getKey(), field.getValue(), lines));
    }
  }
}
