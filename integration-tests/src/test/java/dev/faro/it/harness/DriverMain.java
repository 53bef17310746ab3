package dev.faro.it.harness;

import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintWriter;
import java.io.Serializable;
import java.io.StringWriter;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import org.slf4j.LoggerFactory;

/** The program given to spark-submit: runs the jobs that a test sends, until the test hangs up. */
public final class DriverMain {
  /** A failure travels as text, since the test's JVM may lack this Spark's exception classes. */
  record Failure(String trace) implements Serializable {}

  private DriverMain() {}

  public static void main(String[] args) {
    Driver driver = new Driver();
    try (SocketChannel test = SocketChannel.open(UnixDomainSocketAddress.of(args[0]))) {
      while (true) {
        Job<?> job = (Job<?>) new ObjectInputStream(Channels.newInputStream(test)).readObject();
        new ObjectOutputStream(Channels.newOutputStream(test)).writeObject(outcome(job, driver));
      }
    } catch (EOFException hungUp) {
      driver.stop();
    } catch (IOException | ClassNotFoundException e) {
      LoggerFactory.getLogger(DriverMain.class).error("Cannot exchange a job with the test", e);
    } finally {
      // Spark's threads would keep the JVM alive.
      System.exit(0);
    }
  }

  private static Object outcome(Job<?> job, Driver driver) {
    try {
      return job.run(driver);
    } catch (Exception | LinkageError | AssertionError e) {
      StringWriter trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace));
      return new Failure(trace.toString());
    }
  }
}
