package dev.faro.shuffle.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.objenesis.ObjenesisStd;

/** Subclasses Spark's resolver, to which Spark casts, though its constructors vary by version. */
public final class ResolverCopy {
  private ResolverCopy() {}

  /** Creates a subclass instance with the stock resolver's fields, running no constructor. */
  public static <T extends IndexShuffleBlockResolver> T of(
      IndexShuffleBlockResolver stock, Class<T> subclass) {
    T copy = new ObjenesisStd(false).newInstance(subclass);
    try {
      for (Field field : IndexShuffleBlockResolver.class.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          field.set(copy, field.get(stock));
        }
      }
    } catch (IllegalAccessException e) {
      throw SparkShims.unsupported(e);
    }
    return copy;
  }
}
