package dev.faro.shuffle.metrics;

import dev.faro.shuffle.compat.Sequences;
import dev.faro.shuffle.compat.UiTab;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.status.AppHistoryServerPlugin;
import org.apache.spark.status.ElementTrackingStore;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.util.kvstore.KVIndex;
import org.apache.spark.util.kvstore.KVStore;
import scala.runtime.BoxedUnit;

/** Gives the history server the Faro tab. The server finds this class by its service file. */
public final class HistoryPlugin implements AppHistoryServerPlugin {
  private static final String KEY = "faro";

  /**
   * The tab's body, in the server's store. A server that keeps its store on disk opens that again
   * without replaying the log, so this class's name and fields must not change.
   */
  public static final class StoredPage {
    @KVIndex public String key = KEY;
    public String html = "";
  }

  @Override
  public scala.collection.immutable.Seq<SparkListener> createListeners(
      SparkConf conf, ElementTrackingStore store) {
    Summary summary = new Summary();
    store.onFlush(
        () -> {
          if (!summary.isEmpty()) {
            StoredPage page = new StoredPage();
            page.html = Page.ofHistory(summary.view());
            store.write(page);
          }
          return BoxedUnit.UNIT;
        });
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onOtherEvent(SparkListenerEvent event) {
            if (event instanceof FaroEvent faros) {
              summary.add(faros);
            }
          }
        };
    return Sequences.toScala(List.of(listener));
  }

  @Override
  public void setupUI(SparkUI ui) {
    KVStore store = ui.store().store();
    try {
      if (store.count(StoredPage.class) > 0) {
        String html = store.read(StoredPage.class, KEY).html;
        UiTab.attach(ui, Page.PATH, () -> html);
      }
    } catch (Exception e) {
      new LogOnce()
          .warn(KEY, "cannot read its tab from the history server's store (%s).".formatted(e));
    }
  }
}
