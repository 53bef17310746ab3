package dev.faro.shuffle.compat;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleBlockInfo;
import scala.collection.Iterable;
import scala.collection.Iterator;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.Nil$;

/** Calls methods that return a {@code Seq}, whose class differs between Scala versions. */
public final class Sequences {
  private Sequences() {}

  public static List<ShuffleBlockInfo> storedShuffles(IndexShuffleBlockResolver resolver) {
    return call(
        ShuffleBlockInfo.class,
        () -> IndexShuffleBlockResolver.class.getMethod("getStoredShuffles").invoke(resolver));
  }

  /** Returns the items reversed, in a list that is a {@code Seq} in Scala 2.12 and 2.13. */
  @SuppressWarnings("unchecked")
  public static <T> scala.collection.immutable.List<T> toScala(java.lang.Iterable<T> items) {
    var list = (scala.collection.immutable.List<T>) (Object) Nil$.MODULE$;
    for (T item : items) {
      list = new $colon$colon<>(item, list);
    }
    return list;
  }

  interface Call {
    Object get() throws ReflectiveOperationException;
  }

  static <T> List<T> call(Class<T> type, Call call) {
    try {
      List<T> items = new ArrayList<>();
      for (Iterator<?> each = ((Iterable<?>) call.get()).iterator(); each.hasNext(); ) {
        items.add(type.cast(each.next()));
      }
      return items;
    } catch (InvocationTargetException e) {
      throw SparkShims.rethrow(e.getTargetException());
    } catch (ReflectiveOperationException e) {
      throw SparkShims.unsupported(e);
    }
  }
}
