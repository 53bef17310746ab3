package dev.faro.tools.launcher;

import java.io.Serializable;

/** The driver's reply to a {@link DriverCall} that returned normally. */
record CallResult(Object value) implements Serializable {}
