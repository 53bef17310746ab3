package dev.faro.shuffle.metrics;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs one line for each topic, however often it comes up. Thread-safe. */
public final class LogOnce {
  private static final Logger LOG = LoggerFactory.getLogger("dev.faro.shuffle");
  private static final int KEPT_WARNINGS = 16;

  private final Set<Object> topics = ConcurrentHashMap.newKeySet();
  private final List<String> warnings = new ArrayList<>();

  /** Logs a warning, prefixed with "Faro". The message gives a cause and a remedy. */
  public void warn(Object topic, String message) {
    if (topics.add(topic)) {
      String line = "Faro " + message.replace('\n', ' ');
      LOG.warn("{}", line);
      keep(line);
    }
  }

  /** Keeps the first and the latest warnings for the UI, and drops those in between. */
  private synchronized void keep(String line) {
    if (warnings.size() == KEPT_WARNINGS) {
      warnings.remove(KEPT_WARNINGS / 2);
    }
    warnings.add(line);
  }

  /** Returns the first and the latest warnings, as they were logged. */
  public synchronized List<String> warnings() {
    return List.copyOf(warnings);
  }

  public void inform(Object topic, String message) {
    if (topics.add(topic)) {
      LOG.info("Faro {}", message);
    }
  }

  /** Logs a whole sentence of the application's summary. */
  void conclude(String sentence, boolean asWarning) {
    if (asWarning) {
      LOG.warn("{}", sentence);
    } else {
      LOG.info("{}", sentence);
    }
  }

  /** Whether the topic is not logged yet, so that a hot path can skip building its message. */
  public boolean isNew(Object topic) {
    return !topics.contains(topic);
  }
}
