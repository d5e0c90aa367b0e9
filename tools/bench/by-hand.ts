/** What a person types to operate a StatefulSet, with no time to think between the commands. */
import { until } from "../lab/until.js";
import { timeUntilServing } from "./side.js";
import type { StatefulSet } from "./statefulset.js";

const peerURL = (n: number) => `http://old-${n}.old-peers:2380`;

const setStrategy = (set: StatefulSet, type: "RollingUpdate" | "OnDelete") =>
  set.kubectl([
    "patch",
    "statefulset/old",
    "--type=merge",
    "-p",
    JSON.stringify({ spec: { updateStrategy: { type, rollingUpdate: null } } }),
  ]);

/** Only the Pods that are created afterwards get these variables. */
async function setVariables(set: StatefulSet, ...variables: string[]) {
  await setStrategy(set, "OnDelete");
  await set.kubectl(["set", "env", "statefulset/old", ...variables]);
}

/** etcd refuses a change for 5 s after a member has connected, and a person would try again. */
const changeMembers = (set: StatefulSet, ...args: string[]) =>
  until("etcd takes the change", () => set.etcdctl(["member", ...args], "old-0"));

async function addMember(set: StatefulSet, n: number) {
  await changeMembers(set, "add", `old-${n}`, `--peer-urls=${peerURL(n)}`);
  const peers = Array.from({ length: n + 1 }, (_, each) => `old-${each}=${peerURL(each)}`);
  await setVariables(set, `ETCD_INITIAL_CLUSTER=${peers.join()}`, "ETCD_INITIAL_CLUSTER_STATE=existing");
}

async function removeMember(set: StatefulSet, n: number) {
  const line = (await changeMembers(set, "list")).split("\n").find((each) => each.includes(peerURL(n)));
  await changeMembers(set, "remove", line?.split(",")[0] ?? "");
}

export async function restart(set: StatefulSet) {
  await setStrategy(set, "RollingUpdate");
  await timeUntilServing(set, 3, () => set.kubectl(["rollout", "restart", "statefulset/old"]));
}

export async function grow(set: StatefulSet, from: number, to: number) {
  for (let n = from; n < to; n++) {
    await addMember(set, n);
    await timeUntilServing(set, 1, () => set.scale(n + 1));
  }
}

export async function shrink(set: StatefulSet, replicas: number) {
  for (let n = set.pods.length - 1; n >= replicas; n--) {
    await removeMember(set, n);
    await set.scale(n);
  }
}

/** Gives the last of three members a new ID and a new volume. */
export async function replaceLast(set: StatefulSet) {
  await shrink(set, 2);
  await set.kubectl(["delete", "pvc", "data-old-2"]);
  await grow(set, 2, 3);
}

/** Creates a cluster of three from the first member, after the volumes of the others are lost. */
export async function recover(set: StatefulSet) {
  await set.scale(1);
  await set.kubectl(["delete", "pvc", "data-old-1", "data-old-2"]);
  await setVariables(set, "ETCD_FORCE_NEW_CLUSTER=true");
  await timeUntilServing(set, 1, () => set.kubectl(["delete", "pod", "old-0"]));
  await setVariables(set, "ETCD_FORCE_NEW_CLUSTER-");
  await grow(set, 1, 3);
}

export async function defragment(set: StatefulSet) {
  for (const { metadata } of set.pods) await set.etcdctl(["defrag"], metadata.name);
}

export async function enableAuth(set: StatefulSet) {
  for (const line of ["user add root:root", "user grant-role root root", "auth enable"])
    await set.etcdctl(line.split(" "));
}

export async function addUser(set: StatefulSet) {
  const lines = [
    "role add app",
    "role grant-permission app --prefix readwrite /app/",
    "user add app:app",
    "user grant-role app app",
  ];
  for (const line of lines) await set.etcdctl(["--user=root:root", ...line.split(" ")]);
}
