package dev.faro.it.harness;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;

/**
 * One {@link Job} as a program for a real {@code spark-submit}. The program sets nothing, takes no
 * arguments, and leaves the job's value in its working directory.
 */
public final class JobJar<T> {
  private static final String JOB = "/job.ser";
  private static final String VALUE = "value.ser";

  private final Path jar;

  /** Writes the jar, with the tests' classes and AssertJ, which they name, but none of Faro. */
  public JobJar(Path jar, Job<T> job) throws IOException {
    this.jar = jar;
    Files.copy(SparkHome.origin(Assertions.class), jar);
    Path classes = SparkHome.origin(JobJar.class);
    try (FileSystem zip = FileSystems.newFileSystem(jar);
        Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path entry = zip.getPath("/" + classes.relativize(file));
        Files.createDirectories(entry.getParent());
        Files.copy(file, entry);
      }
      Files.writeString(
          zip.getPath("META-INF/MANIFEST.MF"), "Main-Class: " + JobJar.class.getName() + "\n");
      write(job, zip.getPath(JOB));
    }
  }

  /** Returns the job's value, once the program has run in the jar's folder. */
  @SuppressWarnings("unchecked")
  public T value() throws IOException, ClassNotFoundException {
    try (var in = new ObjectInputStream(Files.newInputStream(jar.resolveSibling(VALUE)))) {
      return (T) in.readObject();
    }
  }

  public static void main(String[] args) throws Exception {
    Driver driver = Driver.OF_THIS_JVM;
    try (var in = new ObjectInputStream(JobJar.class.getResourceAsStream(JOB))) {
      driver.start(new Setup("submitted", Application.EXECUTORS.size(), Map.of()));
      write(((Job<?>) in.readObject()).run(driver), Path.of(VALUE));
    } finally {
      driver.stop();
    }
  }

  private static void write(Object value, Path file) throws IOException {
    try (var out = new ObjectOutputStream(Files.newOutputStream(file))) {
      out.writeObject(value);
    }
  }
}
