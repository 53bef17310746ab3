package dev.faro.shuffle.protocol;

import com.esotericsoftware.kryo.io.Input;
import java.net.ProtocolException;

/** Reads integers from a message, and checks their bounds. */
final class Wire {
  private Wire() {}

  static int read(Input in, String what, int least, int most) throws ProtocolException {
    return (int) readLong(in, what, least, most);
  }

  static long readLong(Input in, String what, long least, long most) throws ProtocolException {
    long value = in.readVarLong(true);
    if (value < least || value > most) {
      throw new ProtocolException(
          "%s of %d is outside %d to %d".formatted(what, value, least, most));
    }
    return value;
  }

  static void requireEnd(Input in) throws ProtocolException {
    if (in.position() != in.limit()) {
      throw new ProtocolException("the message is too long");
    }
  }
}
