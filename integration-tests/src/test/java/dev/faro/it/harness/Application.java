package dev.faro.it.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;

/** A running Spark application, as a test sees it. */
public final class Application {
  /** The ids of a cluster's executors, as long as none has been replaced. */
  public static final List<String> EXECUTORS = List.of("0", "1");

  private final Setup setup;
  private final ReusableDriver process;
  private final Logs logs;

  Application(Setup setup, ReusableDriver process, Logs logs) {
    this.setup = setup;
    this.process = process;
    this.logs = logs;
  }

  /** Drops the shuffles of earlier jobs, then runs this one and reports what it did. */
  public <T> Run<T> run(Job<T> job) {
    return call(measured(job));
  }

  /** Like {@link #run}, with a deadline long enough for a job that takes minutes. */
  public <T> Run<T> runLong(Job<T> job) {
    return process.call(measured(job), ReusableDriver.LONG_DEADLINE);
  }

  private static <T> Job<Run<T>> measured(Job<T> job) {
    return driver -> {
      driver.dropShuffles();
      return driver.measure(job);
    };
  }

  /** Runs a job on the application as it is, and returns its value alone. */
  public <T> T call(Job<T> job) {
    return process.call(job);
  }

  /** Drops every shuffle, and fails unless all memory, files and leases come back in time. */
  public void assertDropLeavesNothing() {
    call(Driver::dropShuffles);
    for (String gauge :
        List.of(
            "leases.open",
            "pool.host.usedBytes",
            "pool.device.usedBytes",
            "pool.managed.usedBytes",
            "disk.usedBytes")) {
      Await.until(gauge + " is 0", () -> call(Driver::counters).get(gauge), left -> left == 0);
    }
    Await.until("no file is left", this::blockFiles, List::isEmpty);
  }

  /** Lists the files that block managers keep in Spark's local directories. */
  public List<File> blockFiles() {
    Collection<List<File>> files =
        setup.executors() == 0
            ? List.of(this.<List<File>>call(driver -> blockFilesOfThisJvm()))
            : call(driver -> driver.onEachExecutor(Application::blockFilesOfThisJvm)).values();
    return files.stream().flatMap(List::stream).toList();
  }

  private static List<File> blockFilesOfThisJvm() {
    return Stream.of(SparkEnv.get().blockManager().diskBlockManager().localDirs())
        .flatMap(Application::filesIn)
        .toList();
  }

  private static Stream<File> filesIn(File folder) {
    return Stream.of(folder.listFiles())
        .flatMap(file -> file.isDirectory() ? filesIn(file) : Stream.of(file));
  }

  /** Returns the address of every TCP socket that an executor listens on, by executor id. */
  public Map<String, List<InetSocketAddress>> listeners() {
    return call(driver -> driver.onEachExecutor(Proc::listeningAddresses));
  }

  /** Asserts that neither the driver nor any executor that it ever had has crashed. */
  public void assertNoCrash() {
    assertThat(process.crashReports()).isEmpty();
  }

  /** Ends the application, which closes its event log, and returns its id. */
  public String stop() {
    String id = call(driver -> driver.context().sc().applicationId());
    process.stopApplication();
    return id;
  }

  public Logs logs() {
    return logs;
  }

  Setup setup() {
    return setup;
  }
}
