package dev.faro.shuffle.advisor;

import dev.faro.shuffle.cli.SubmitOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Runs {@code advise}, in a JVM that has Spark's jars. The launcher has checked the arguments. */
public final class Advisor {
  private static final String JSON = "--json";

  private final Consumer<String> messages;
  private final long progressNanos;
  private final List<Unread> unread = new ArrayList<>();
  private long lastProgress = System.nanoTime();

  /** {@code messages} gets a line for each unread file, and one of progress at that interval. */
  Advisor(Consumer<String> messages, Duration progressInterval) {
    this.messages = messages;
    this.progressNanos = progressInterval.toNanos();
  }

  /** Exits with 0, with 1 if some files could not be read, or with 2 if none could. */
  public static void main(String[] args) throws IOException {
    List<String> places = new ArrayList<>(List.of(args));
    boolean json = places.removeIf(JSON::equals);
    Ranking ranking =
        new Advisor(line -> System.err.println("faro: " + line), Duration.ofSeconds(3))
            .rank(places, SubmitOptions.jar());
    System.out.print(json ? ranking.toJson() : ranking.toText());
    System.exit(ranking.applications().isEmpty() ? 2 : ranking.unread().isEmpty() ? 0 : 1);
  }

  Ranking rank(List<String> places, String jar) {
    List<Assessment> applications = new ArrayList<>();
    try (LogFinder finder = new LogFinder(this::skip)) {
      places.forEach(finder::search);
      List<LogFiles> logs = finder.logs();
      for (int i = 0; i < logs.size(); i++) {
        String step = "log %d of %d, %s".formatted(i + 1, logs.size(), logs.get(i).name());
        new Replay(logs.get(i))
            .run(events -> showProgress(step, events), this::skip)
            .ifPresent(application -> applications.add(Assessment.of(application, jar)));
      }
    }
    return new Ranking(applications, unread);
  }

  private void skip(Unread file) {
    unread.add(file);
    messages.accept(Ranking.printable(file.log() + " " + file.reason()));
  }

  private void showProgress(String step, long events) {
    if (System.nanoTime() - lastProgress >= progressNanos) {
      lastProgress = System.nanoTime();
      messages.accept(Ranking.printable("reading %s: %d events so far".formatted(step, events)));
    }
  }
}
