package dev.faro.tools.launcher;

/** The Linux namespaces that set executors apart on {@link TestHosts}. */
public enum Isolation {
  /** Each has its own network, PID and IPC namespaces, {@code /dev/shm} and boot id. */
  MACHINES,
  /** Each has its own network namespace and boot id, and so is another host, with a visible PID. */
  APART,
  /** Each has its own network namespace, and they still share memory. */
  WIRED,
  /** Each has its own PID and IPC namespaces, 64 MiB of shared memory and 64 KiB to lock. */
  CONTAINERS,
  /** Each has its own PID namespace, as pods have with hostIPC and hostNetwork but no hostPID. */
  SHARED_IPC,
  /** Each has its own PID and network namespaces, as pods have with hostIPC alone. */
  WIRED_SHARED_IPC
}
