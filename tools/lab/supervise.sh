#!/bin/bash
# supervise.sh STATE COMMAND...
# Runs COMMAND in new namespaces, then removes all that the lab made outside them. COMMAND ends when its
# standard input closes, so this happens however the lab's owner ended, even by SIGKILL.
state=$1
shift
trap '' INT HUP
# The inner shell is process 1: it reaps orphans, and the kernel ends every process of the lab with it.
unshare --net --mount --pid --uts --ipc --fork --kill-child --mount-proc bash -c '"$@"; exit' init "$@"
find /sys/fs/cgroup -maxdepth 2 -type d -name "$(basename "$state")-*" -prune -print0 |
  xargs -0 -r -I {} find {} -depth -type d -delete
rm -rf "$state"
