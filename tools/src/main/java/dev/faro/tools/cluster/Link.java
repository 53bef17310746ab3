package dev.faro.tools.cluster;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;

/**
 * Carries jobs and their replies, strictly in turn, between a command and a driver that it started.
 * The socket lies in a folder that only this user can enter. Standard output would not do, as
 * native libraries write to it.
 */
record Link(SocketChannel channel) implements Closeable {
  /** The reply to a job that threw. */
  record Failure(String message) implements Serializable {}

  void send(Object message) throws IOException {
    ObjectOutputStream out =
        new ObjectOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)));
    out.writeObject(message);
    out.flush();
  }

  Object receive() throws IOException {
    try {
      return new ObjectInputStream(Channels.newInputStream(channel)).readObject();
    } catch (ClassNotFoundException e) {
      throw new IOException("The two ends run different jars", e);
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
