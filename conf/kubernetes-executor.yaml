# An executor's pod template, for kubernetes.conf. Keep the parts that you need.
apiVersion: v1
kind: Pod
spec:
  # Shared memory and CUDA IPC between the pods of a node. This weakens their isolation.
  # Both are needed: with only one, the pods use TCP.
  # /dev/shm holds only message queues, so its size need not follow host.size.
  hostIPC: true
  hostPID: true
  containers:
    - name: executor
      securityContext:
        capabilities:
          # An RDMA card locks Faro's pools. The capability reaches only a process that runs as
          # root; for any other user, set LimitMEMLOCK=infinity on the node's container runtime.
          add: [IPC_LOCK]
      resources:
        limits:
          # The name that your RDMA device plugin gives the cards.
          rdma/hca: 1
