package dev.faro.shuffle.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Spark's I/O encryption: AES in counter mode under the application's key. Each file and each
 * message has a random nonce, and any range of it can be decrypted alone. Thread-safe.
 */
public final class Encryption {
  private static final int BLOCK_BYTES = 16;
  public static final int NONCE_BYTES = BLOCK_BYTES;
  private static final SecureRandom RANDOM = new SecureRandom();

  private final SecretKeySpec key;

  public Encryption(byte[] key) {
    this.key = new SecretKeySpec(key, "AES");
  }

  /** Returns the running application's encryption, or null if I/O encryption is off. */
  public static @Nullable Encryption ofApplication() {
    Option<byte[]> key = SparkEnv.get().securityManager().getIOEncryptionKey();
    return key.isEmpty() ? null : new Encryption(key.get());
  }

  /** Returns the key stream for a new file. */
  public KeyStream newStream() {
    byte[] nonce = new byte[BLOCK_BYTES];
    RANDOM.nextBytes(nonce);
    return new KeyStream(nonce);
  }

  /** Returns the key stream of a file that another executor wrote. */
  public KeyStream streamOf(byte[] nonce) {
    return new KeyStream(nonce.clone());
  }

  /** Returns a nonce, and then the bytes encrypted. */
  public ByteBuffer encrypt(ByteBuffer plain) {
    KeyStream stream = newStream();
    ByteBuffer encrypted = ByteBuffer.allocate(BLOCK_BYTES + plain.remaining()).put(stream.nonce);
    stream.apply(0, plain, encrypted);
    return encrypted.flip();
  }

  /** Undoes {@link #encrypt}. */
  public ByteBuffer decrypt(ByteBuffer encrypted) throws ProtocolException {
    if (encrypted.remaining() < BLOCK_BYTES) {
      throw new ProtocolException("its answer is cut short");
    }
    byte[] nonce = new byte[BLOCK_BYTES];
    encrypted.get(nonce);
    ByteBuffer plain = ByteBuffer.allocate(encrypted.remaining());
    new KeyStream(nonce).apply(0, encrypted, plain);
    return plain.flip();
  }

  /** An AES-CTR key stream, which both encrypts and decrypts. Never encrypt an offset twice. */
  public final class KeyStream {
    private final byte[] nonce;

    private KeyStream(byte[] nonce) {
      this.nonce = nonce;
    }

    public byte[] nonce() {
      return nonce.clone();
    }

    /** Encrypts or decrypts bytes at a stream offset. The buffers may view the same memory. */
    public void apply(long offset, ByteBuffer from, ByteBuffer to) {
      ByteBuffer counter = ByteBuffer.wrap(nonce.clone());
      long low = counter.getLong(Long.BYTES);
      long next = low + offset / BLOCK_BYTES;
      counter
          .putLong(0, counter.getLong(0) + (Long.compareUnsigned(next, low) < 0 ? 1 : 0))
          .putLong(Long.BYTES, next);
      try {
        Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(counter.array()));
        cipher.update(new byte[(int) (offset % BLOCK_BYTES)]);
        cipher.doFinal(from, to);
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException("This JVM cannot run AES in counter mode", e);
      }
    }
  }
}
