package dev.faro.shuffle.surface;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.shuffle.FaroShuffleManager;
import dev.faro.shuffle.advisor.AdviceSurface;
import dev.faro.shuffle.cli.CliSurface;
import dev.faro.shuffle.config.SettingSurface;
import dev.faro.shuffle.metrics.MetricSurface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPath;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

/** Derives the public surface from the code, and compares it with the list. */
class PublicSurfaceTest {
  static final Path CHECKOUT = Path.of("..");

  @Test
  void theListIsWhatTheCodeOffers(@TempDir Path scratch) throws Exception {
    List<String> listed =
        Files.readAllLines(CHECKOUT.resolve("public-surface.txt")).stream()
            .filter(line -> !line.isBlank() && !line.startsWith("#"))
            .toList();
    List<String> real = new ArrayList<>(artifact());
    real.addAll(JavaSurface.lines());
    real.addAll(SettingSurface.lines());
    FaroShuffleManager.counters().keySet().forEach(name -> real.add("counter " + name));
    real.addAll(MetricSurface.lines());
    real.addAll(CommandSurface.lines());
    real.addAll(CliSurface.lines(scratch));
    real.addAll(AdviceSurface.lines(scratch));

    List<String> differences = new ArrayList<>(onlyIn(listed, real, "- "));
    differences.addAll(onlyIn(real, listed, "+ "));

    assertThat(differences)
        .withFailMessage(
            "The code differs from public-surface.txt; see docs/public-surface.md.%nA line with -"
                + " is promised but gone, and one with + is public but not listed.%n%s",
            String.join("\n", differences))
        .isEmpty();
  }

  private static List<String> onlyIn(List<String> these, List<String> others, String mark) {
    return these.stream().filter(line -> !others.contains(line)).map(mark::concat).toList();
  }

  private static List<String> artifact() throws Exception {
    Document pom =
        DocumentBuilderFactory.newDefaultInstance().newDocumentBuilder().parse("pom.xml");
    XPath path = XPathFactory.newDefaultInstance().newXPath();
    return List.of(
        "maven %s:%s"
            .formatted(
                path.evaluate("(/project/groupId | /project/parent/groupId)[last()]", pom),
                path.evaluate("/project/artifactId", pom)),
        "jar " + path.evaluate("/project/build/finalName", pom) + ".jar");
  }
}
