#!/usr/bin/env bash
# Runs a command with as little shared memory as a default container, and with a tiny disk.
# It must be in a mount namespace of its own already.
set -euo pipefail

mount -t tmpfs -o size=64m tmpfs /dev/shm
mkdir scratch/tiny
mount -t tmpfs -o size=48m tmpfs scratch/tiny
exec "$@"
