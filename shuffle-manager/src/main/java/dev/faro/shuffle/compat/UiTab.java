package dev.faro.shuffle.compat;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.ui.SparkUITab;
import org.apache.spark.ui.UIUtils;
import org.apache.spark.ui.WebUIPage;
import scala.Function0;
import scala.xml.Node;
import scala.xml.Unparsed;

/** A tab of one page in Spark's UI, whose servlet API and page frame differ between versions. */
public final class UiTab extends SparkUITab {
  private UiTab(SparkUI ui, String path) {
    super(ui, path);
  }

  /** Does nothing where the UI is off. {@code body} returns HTML, which is not escaped again. */
  public static void attach(SparkContext context, String path, Supplier<String> body) {
    if (context.ui().isDefined()) {
      attach(context.ui().get(), path, body);
    }
  }

  /** The same for a UI of the history server. */
  public static void attach(SparkUI ui, String path, Supplier<String> body) {
    UiTab tab = new UiTab(ui, path);
    tab.attachPage(new Page(tab, body));
    ui.attachTab(tab);
  }

  private static final class Page extends WebUIPage {
    private final UiTab tab;
    private final Supplier<String> body;

    Page(UiTab tab, Supplier<String> body) {
      super("");
      this.tab = tab;
      this.body = body;
    }

    @Override
    public scala.collection.Seq<Node> render(javax.servlet.http.HttpServletRequest request) {
      return framed(request);
    }

    /** Overrides the method of Spark 4, which uses the Jakarta servlet API. */
    @SuppressWarnings({"unused", "EffectivelyPrivate"})
    public scala.collection.immutable.Seq<Node> render(
        jakarta.servlet.http.HttpServletRequest request) {
      return (scala.collection.immutable.Seq<Node>) framed(request);
    }

    /** Calls {@code headerSparkPage}, with this version's defaults after the fourth argument. */
    @SuppressWarnings("unchecked")
    private scala.collection.Seq<Node> framed(Object request) {
      Function0<Object> content = () -> new Unparsed(body.get());
      try {
        Method frame =
            Arrays.stream(UIUtils.class.getMethods())
                .filter(method -> method.getName().equals("headerSparkPage"))
                .findFirst()
                .orElseThrow(NoSuchMethodException::new);
        Object[] arguments =
            Arrays.copyOf(
                new Object[] {request, tab.name(), content, tab}, frame.getParameterCount());
        for (int i = 4; i < arguments.length; i++) {
          arguments[i] = UIUtils.class.getMethod("headerSparkPage$default$" + (i + 1)).invoke(null);
        }
        return (scala.collection.Seq<Node>) frame.invoke(null, arguments);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException("Faro cannot draw its tab", e);
      }
    }
  }
}
