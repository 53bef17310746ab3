package dev.faro.it.harness;

import static java.util.stream.Collectors.joining;

import dev.faro.tools.launcher.DriverMain;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.spark.JobArtifactSet;
import org.apache.spark.JobArtifactState;
import org.assertj.core.api.Assertions;
import org.opentest4j.TestAbortedException;
import scala.Option;

/**
 * The ways in which users put Faro's jar into Spark's class loaders. In each, the tests' classes
 * are only in the application's jar, so a job links to the copy of Faro that a user's code would.
 * Spark 3.5's executors always have the jar on their class path too, since they need it there.
 */
public enum ClassLoaders {
  /** {@code --jars}, and {@code extraClassPath} on the driver and the executors. */
  JARS_AND_CLASS_PATH,

  /** The README's command with {@code spark.executor.userClassPathFirst}. */
  EXECUTOR_USER_FIRST,

  /** As {@link #JARS_AND_CLASS_PATH}, with {@code spark.driver.userClassPathFirst}. */
  DRIVER_USER_FIRST,

  /** Faro's classes are inside the application's jar. */
  SHADED,

  /**
   * As {@link #SHADED}, with {@code userClassPathFirst} on the driver and the executors. Like many
   * fat jars, the application also brings its own copies of libraries that Spark has.
   */
  SHADED_USER_FIRST;

  private static final String LIBRARIES =
      "(metrics-core|netty-(common|buffer|transport)|objenesis|lz4-java)-\\d.*";

  /** Runs a test on a driver and executors of its own, and then ends them. */
  public void run(Spark spark, Setup setup, Consumer<Application> test) {
    ReusableDriver process = new ReusableDriver(spark, Jdk.current(), Spark.OTHERS, submit(spark));
    try {
      test.accept(process.application(setup));
    } finally {
      process.kill();
    }
  }

  /**
   * Runs a job's RDD actions as Spark Connect runs a session's: the executors load the
   * application's jars again, in a class loader of the session's own. With {@code
   * spark.executor.userClassPathFirst}, the tasks then have another copy of Faro on every release.
   */
  public static <T> Job<T> inIsolatedSession(Job<T> job) {
    return driver ->
        JobArtifactSet.withActiveJobArtifactState(
            new JobArtifactState(UUID.randomUUID().toString(), Option.empty()),
            () -> {
              Stream.of(driver.context().getConf().get("spark.jars").split(","))
                  .forEach(driver.context()::addJar);
              try {
                return job.run(driver);
              } catch (Exception e) {
                throw new IllegalStateException(e);
              }
            });
  }

  private Submission submit(Spark spark) {
    Path faro = Suite.path("faro.jar");
    boolean shaded = this == SHADED || this == SHADED_USER_FIRST;
    List<Path> contents = new ArrayList<>();
    Stream.of(ClassLoaders.class, DriverMain.class, Assertions.class, TestAbortedException.class)
        .forEach(type -> contents.add(SparkHome.origin(type)));
    List<String> options = new ArrayList<>();
    if (shaded) {
      contents.add(faro);
    } else {
      options.addAll(List.of("--jars", faro.toString()));
    }
    if (this == SHADED_USER_FIRST) {
      options.addAll(List.of("--jars", copiesOfLibraries(spark)));
    }
    if (this == DRIVER_USER_FIRST || this == SHADED_USER_FIRST) {
      options.addAll(List.of("--conf", "spark.driver.userClassPathFirst=true"));
    }
    if (this == EXECUTOR_USER_FIRST || this == SHADED_USER_FIRST) {
      options.addAll(List.of("--conf", "spark.executor.userClassPathFirst=true"));
    }
    List<String> withFaro = List.of(faro.toString());
    return new Submission(
        this == JARS_AND_CLASS_PATH || this == DRIVER_USER_FIRST ? withFaro : List.of(),
        !shaded || spark.needsExecutorClassPath() ? withFaro : List.of(),
        options,
        merge(contents).toString());
  }

  private static String copiesOfLibraries(Spark spark) {
    return Stream.of(spark.jars().toFile().listFiles((folder, name) -> name.matches(LIBRARIES)))
        .map(String::valueOf)
        .collect(joining(","));
  }

  /** Merges folders and jars into one jar, which lasts as long as this JVM. */
  private static Path merge(List<Path> sources) {
    try {
      Path jar = Files.createTempFile("application-", ".jar");
      jar.toFile().deleteOnExit();
      try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
        out.setLevel(Deflater.NO_COMPRESSION);
        for (Path source : sources) {
          if (Files.isDirectory(source)) {
            copy(source, out);
          } else {
            try (FileSystem zip = FileSystems.newFileSystem(source)) {
              copy(zip.getPath("/"), out);
            }
          }
        }
      }
      return jar;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void copy(Path root, ZipOutputStream out) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        String name = root.relativize(file).toString();
        if (!name.matches("META-INF/(MANIFEST.MF|LICENSE|NOTICE|versions/.*)|module-info.class")) {
          out.putNextEntry(new ZipEntry(name));
          out.write(Files.readAllBytes(file));
        }
      }
    }
  }
}
