#!/bin/bash
# boot.sh FOLDER ARCHIVE...: process 1 of a node.
set -eu
cd "$1"
shift
source ./node.env
log=$QUORATE_LAB/log
echo "node-$n" >/proc/sys/kernel/hostname

mount --make-rshared /
for private in /run /var/lib /var/log; do mount -t tmpfs none "$private"; done

# The kubelet overwrites these settings, which no namespace holds. It gets copies, so that the host keeps its own.
for setting in kernel/panic kernel/panic_on_oops kernel/keys/root_maxbytes kernel/keys/root_maxkeys \
  vm/overcommit_memory vm/panic_on_oom; do
  [ -e "/proc/sys/$setting" ] || continue
  cat "/proc/sys/$setting" >"/run/${setting##*/}"
  mount --bind "/run/${setting##*/}" "/proc/sys/$setting"
done

# Pods live in a cgroup of this node, in the one hierarchy of cgroup v2 or in each of v1.
findmnt -rn -t cgroup,cgroup2 -o TARGET | while read -r hierarchy; do
  mkdir -p "$hierarchy/$cgroup"
  for inherited in cpuset.cpus cpuset.mems; do
    [ ! -e "$hierarchy/$inherited" ] || cat "$hierarchy/$inherited" >"$hierarchy/$cgroup/$inherited"
  done
done

until [ -n "$(ip route show default; ip -6 route show default)" ]; do sleep 0.05; done
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
if [[ $address == *:* ]]; then
  echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
  echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-ip6tables
fi

containerd --config containerd.toml >>"$log/containerd-$n" 2>&1 &
until ctr version >/dev/null 2>&1; do sleep 0.1; done
if [ ! -e imported ]; then
  for archive; do ctr --namespace k8s.io images import "$archive"; done
  touch imported
fi

kube-proxy --kubeconfig="$KUBECONFIG" --cluster-cidr="$pod_range" --bind-address="$address" \
  --conntrack-max-per-core=0 --oom-score-adj=0 >>"$log/kube-proxy-$n" 2>&1 &
kubelet --config=kubelet.json --kubeconfig="$KUBECONFIG" --root-dir="$PWD/kubelet" --cert-dir="$PWD/kubelet/pki" \
  --node-ip="$address" --node-labels="topology.kubernetes.io/zone=zone-$n" >>"$log/kubelet-$n" 2>&1 &
wait
