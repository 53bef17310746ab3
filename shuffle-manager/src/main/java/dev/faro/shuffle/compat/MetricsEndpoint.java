package dev.faro.shuffle.compat;

import java.util.function.ToLongFunction;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.IsolatedThreadSafeRpcEndpoint;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.util.RpcUtils;
import org.jspecify.annotations.Nullable;
import scala.PartialFunction;
import scala.reflect.ClassTag$;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Takes bytes from executors to the driver over Spark's RPC, and a number back. It has a thread of
 * its own, so the scheduler's messages never wait for it.
 */
public final class MetricsEndpoint implements IsolatedThreadSafeRpcEndpoint {
  private final RpcEnv rpc;
  private final ToLongFunction<byte[]> handler;

  private MetricsEndpoint(RpcEnv rpc, ToLongFunction<byte[]> handler) {
    this.rpc = rpc;
    this.handler = handler;
  }

  /** On the driver. What the handler throws goes to the sender. */
  public static void open(SparkEnv env, String name, ToLongFunction<byte[]> handler) {
    env.rpcEnv().setupEndpoint(name, new MetricsEndpoint(env.rpcEnv(), handler));
  }

  /** On an executor. The function is for one thread, and waits for the answer. */
  public static ToLongFunction<byte[]> sender(SparkEnv env, String name) {
    return new ToLongFunction<>() {
      private @Nullable RpcEndpointRef driver;

      @Override
      public long applyAsLong(byte[] message) {
        if (driver == null) {
          driver = RpcUtils.makeDriverRef(name, env.conf(), env.rpcEnv());
        }
        return driver.<Long>askSync(message, ClassTag$.MODULE$.apply(Long.class));
      }
    };
  }

  @Override
  public RpcEnv rpcEnv() {
    return rpc;
  }

  @Override
  public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext caller) {
    return new AbstractPartialFunction<>() {
      @Override
      public boolean isDefinedAt(Object message) {
        return message instanceof byte[];
      }

      @Override
      public BoxedUnit apply(Object message) {
        try {
          caller.reply(handler.applyAsLong((byte[]) message));
        } catch (RuntimeException | LinkageError e) {
          // As text: Spark takes an Error for fatal, and the sender may lack a cause's class.
          caller.sendFailure(new IllegalStateException(e.toString()));
        }
        return BoxedUnit.UNIT;
      }
    };
  }
}
