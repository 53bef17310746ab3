/** Shuffles by RDMA read between emulated RoCE cards, in a QEMU guest. Run with -Prdma. */
package dev.faro.it.rdma;
