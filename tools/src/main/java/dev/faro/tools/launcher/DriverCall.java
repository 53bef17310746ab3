package dev.faro.tools.launcher;

import java.io.Serializable;
import java.util.concurrent.Callable;

/** Code to run in a driver JVM. What it captures and what it returns must be serializable. */
@FunctionalInterface
public interface DriverCall<T> extends Callable<T>, Serializable {}
