package dev.faro.it.harness;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Finds what Faro's jar shares with other jars, where class-path order would pick the winner. */
public final class Clashes {
  /**
   * Metadata that is never loaded from the class path, and services, which Java reads from every
   * jar.
   */
  private static final Pattern JAR_METADATA =
      Pattern.compile("META-INF/(MANIFEST\\.MF|LICENSE|NOTICE|services/.*)");

  private Clashes() {}

  /**
   * Asserts that no jar of a Spark has a resource of Faro's jar, or a class in one of its packages.
   */
  public static void assertNoneIn(Path sparkJars) throws IOException {
    List<String> clashes = new ArrayList<>();
    Set<String> ours = names(Suite.path("faro.jar"));
    assertThat(ours).contains("dev/faro/shuffle/*", "com/sun/jna/*", "org/openucx/jucx/*");
    try (Stream<Path> listing = Files.list(sparkJars)) {
      List<Path> jars = listing.filter(file -> file.toString().endsWith(".jar")).toList();
      assertThat(jars).anyMatch(jar -> jar.getFileName().toString().startsWith("spark-core"));
      for (Path jar : jars) {
        names(jar).stream()
            .filter(ours::contains)
            .forEach(name -> clashes.add(name + " in " + jar.getFileName()));
      }
    }
    assertThat(clashes).as("what Faro's jar shares with %s", sparkJars).isEmpty();
  }

  /** Returns the resources and packages that a jar shares with Faro's. */
  public static Set<String> with(Path jar) throws IOException {
    return names(jar).stream().filter(names(Suite.path("faro.jar"))::contains).collect(toSet());
  }

  /** Lists a jar's resources and packages. A package split between two jars is a clash too. */
  private static Set<String> names(Path jar) throws IOException {
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      return zip.stream()
          .filter(entry -> !entry.isDirectory())
          .map(ZipEntry::getName)
          .filter(JAR_METADATA.asMatchPredicate().negate())
          .map(Clashes::packageOrResource)
          .collect(toSet());
    }
  }

  private static String packageOrResource(String entry) {
    String name =
        entry.startsWith("META-INF/versions/")
            ? entry.replaceFirst("META-INF/versions/\\d+/", "")
            : entry;
    return name.endsWith(".class") ? name.substring(0, name.lastIndexOf('/') + 1) + "*" : name;
  }
}
