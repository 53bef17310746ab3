package dev.faro.tools.launcher;

import java.io.Closeable;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import org.apache.commons.lang3.SerializationUtils;

/**
 * Carries Java-serialized objects over a socket between a driver and the process that started it.
 * The two ends must take turns. Standard output cannot serve, because native libraries write to it.
 */
record ObjectChannel(SocketChannel socket) implements Closeable {
  /** Serializes before it writes, so that a message that cannot be serialized sends nothing. */
  void send(Serializable message) throws IOException {
    Channels.newOutputStream(socket).write(SerializationUtils.serialize(message));
  }

  /** Blocks for the next message. Its classes are resolved by the class loader of this class. */
  Object receive() throws IOException {
    try {
      return new ObjectInputStream(Channels.newInputStream(socket)).readObject();
    } catch (ClassNotFoundException e) {
      throw new IOException("The driver and its parent process have different class paths", e);
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
