/** Internal: chooses a UCX, the jar's or the system's, and loads it into this JVM. */
package dev.faro.transport.library;
