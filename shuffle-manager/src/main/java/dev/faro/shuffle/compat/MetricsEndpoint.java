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
 * An RPC endpoint on the driver that receives bytes from executors and replies with a number. It
 * has its own thread, so the scheduler's messages never wait for it.
 */
public final class MetricsEndpoint implements IsolatedThreadSafeRpcEndpoint {
  private final RpcEnv rpc;
  private final ToLongFunction<byte[]> handler;

  private MetricsEndpoint(RpcEnv rpc, ToLongFunction<byte[]> handler) {
    this.rpc = rpc;
    this.handler = handler;
  }

  /** Registers the endpoint on the driver. The handler's exceptions go to the sender. */
  public static void open(SparkEnv env, String name, ToLongFunction<byte[]> handler) {
    env.rpcEnv().setupEndpoint(name, new MetricsEndpoint(env.rpcEnv(), handler));
  }

  /** Returns an executor's blocking client of the endpoint, for use by one thread. */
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
          // Send only the text: Spark treats an Error as fatal, and the sender may lack its class.
          caller.sendFailure(new IllegalStateException(e.toString()));
        }
        return BoxedUnit.UNIT;
      }
    };
  }
}
