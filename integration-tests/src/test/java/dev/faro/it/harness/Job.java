package dev.faro.it.harness;

import java.io.Serializable;

/** Code to run in the driver's JVM. What it captures and returns must be serializable. */
@FunctionalInterface
public interface Job<T> extends Serializable {
  T run(Driver driver) throws Exception;
}
