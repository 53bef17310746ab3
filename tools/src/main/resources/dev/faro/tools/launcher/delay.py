"""Writes each frame that a TAP device sends back to it, after a fixed delay.

Usage: delay.py DEVICE MICROSECONDS. It is in Python because Java 17 cannot call ioctl.
"""

import collections
import fcntl
import os
import select
import struct
import sys
import time

# From linux/if_tun.h.
TUNSETIFF, TUNSETOFFLOAD = 0x400454CA, 0x400454D0
IFF_TAP, IFF_NO_PI, IFF_VNET_HDR = 0x2, 0x1000, 0x4000
TUN_F_CSUM, TUN_F_TSO4 = 0x1, 0x2

MAX_FRAME_BYTES = 1 << 17


def open_tap(name: str) -> int:
    tap = os.open("/dev/net/tun", os.O_RDWR)
    flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), flags))
    # With segmentation offload a frame holds up to 64 KiB, so this loop keeps up with a fast link.
    fcntl.ioctl(tap, TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4)
    return tap


def echo(tap: int, delay_seconds: float) -> None:
    # Pairs of a due time and a frame, oldest first.
    queue: collections.deque[tuple[float, bytes]] = collections.deque()
    while True:
        timeout = max(0, queue[0][0] - time.monotonic()) if queue else None
        if select.select([tap], [], [], timeout)[0]:
            queue.append((time.monotonic() + delay_seconds, os.read(tap, MAX_FRAME_BYTES)))
        while queue and queue[0][0] <= time.monotonic():
            os.write(tap, queue.popleft()[1])


if __name__ == "__main__":
    echo(open_tap(sys.argv[1]), int(sys.argv[2]) / 1e6)
