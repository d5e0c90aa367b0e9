/** What a chaos run may do. A fault that lasts gives the way to end it. */
import { writeFile } from "node:fs/promises";
import { drop, freeze, freezeKubelet, killNode, misdirect, processOf, type Undo } from "../../../tools/lab/faults.js";
import type { TestCluster } from "../support/cluster.js";
import { kubectl, operatorPod } from "../support/kube.js";
import { all, refuseNewcomers } from "../support/obstacles.js";
import { killOperator } from "../support/operator.js";
import { allowDeletion, tamper, wipe } from "../support/volumes.js";

export interface Aim {
  cluster: TestCluster;
  member: string;
  pick: <T>(items: T[]) => T;
}
type Fault = (aim: Aim) => Promise<Undo | unknown>;

const blocking =
  (...rules: Parameters<typeof drop>[2][]): Fault =>
  async ({ cluster, member }) =>
    all(await Promise.all(rules.map((rule) => drop(cluster.pod(member), "input", rule))));

async function firewalledJoin({ cluster }: Aim) {
  const undo = await refuseNewcomers(cluster);
  await cluster.scale(4);
  return undo;
}

async function misdirectedJoin({ cluster }: Aim) {
  const next = Math.max(...Object.keys(cluster.ids).map((name) => Number(name.split("-").at(-1)))) + 1;
  await cluster.scale(4);
  return misdirect([`${cluster.name}-${next || 0}.${cluster.namespace}.svc`]);
}

const edits = new WeakMap<TestCluster, Promise<unknown>>();

/** One edit of a spec at a time. Else one could fall between reading a manifest and applying it again, and be undone. */
export function inTurn(cluster: TestCluster, edit: () => Promise<unknown>) {
  const result = (edits.get(cluster) ?? Promise.resolve()).then(edit, edit);
  edits.set(cluster, result);
  return result;
}

/** A change of the spec that a person takes back. */
const mistake =
  (wrong: object, right: object): Fault =>
  async ({ cluster }) => {
    await inTurn(cluster, () => cluster.patch(wrong));
    return () => inTurn(cluster, () => cluster.patch(right));
  };

const orphanAndApply: Fault = ({ cluster }) =>
  inTurn(cluster, async () => {
    const { spec } = await cluster.get("EtcdCluster", cluster.name);
    await cluster.kubectl(["delete", "etcd", cluster.name, "--cascade=orphan"]);
    await cluster.apply(spec);
  });

/** These change neither the spec nor the membership. */
export const OUTAGES: Record<string, Fault> = {
  "delete a Pod": ({ cluster, member }) => cluster.kubectl(["delete", "pod", member, "--wait=false"]),
  "delete all Pods": ({ cluster }) => cluster.kubectl(["delete", "pods", "-l", cluster.selector, "--wait=false"]),
  "kill a process": async ({ cluster, member }) => process.kill(await processOf(cluster.pod(member)), "SIGKILL"),
  partition: blocking("tcp dport 2380", "tcp sport 2380"),
  "hide a member": blocking("tcp dport 2379"),
  "freeze the leader": async ({ cluster }) => freeze(await processOf(cluster.pod(cluster.status.leader))),
};

/** None of these destroys data, so they may come at any time, and overlap. */
export const UPSETS: Record<string, Fault> = {
  ...OUTAGES,
  scale: ({ cluster, pick }) => cluster.scale(pick([3, 3, 4, 5])),
  "new version": ({ cluster, pick }) => cluster.patch({ version: pick(["3.6.17", "3.7.5"]) }),
  "new option": ({ cluster, pick }) =>
    cluster.patch({
      options: { "snapshot-count": pick([500, 5000]) },
      rollout: { method: pick(["InPlace", "Replace"]) },
    }),
  replace: ({ cluster, member }) => cluster.request("replace", member),
  "stop and start": mistake({ replicas: 0 }, { replicas: 3 }),
  "missing image": mistake({ version: "3.6.999" }, { version: "3.6.17" }),
  "bad option": mistake({ options: { "no-such-flag": 1 } }, { options: { "no-such-flag": null } }),
  "erase status": ({ cluster }) =>
    cluster.kubectl(["patch", "etcd", cluster.name, "--subresource=status", "--type=merge", "-p", '{"status":null}']),
  "firewalled join": firewalledJoin,
  "dead learner": ({ cluster }) =>
    cluster.etcdctl(["member", "add", "lost", "--learner", `--peer-urls=https://lost-${Date.now()}.invalid:2380`]),
  "stale peer URL": ({ cluster, member }) =>
    cluster.etcdctl([
      "member",
      "update",
      cluster.ids[member],
      `--peer-urls=${cluster.peerURL(member)},https://old.invalid:2380`,
    ]),
  "wrong DNS": misdirectedJoin,
  pause: mistake({ paused: true }, { paused: false }),
  "delete with --cascade=orphan, and apply": orphanAndApply,
  relabel: ({ cluster, pick }) =>
    cluster.kubectl([
      "label",
      pick(["pvc", "pods", "services", "secrets", "configmaps"]),
      `--selector=${cluster.selector}`,
      "--overwrite",
      "app.kubernetes.io/managed-by=Helm",
    ]),
  "edit a claim's member ID": ({ cluster, member }) =>
    cluster.kubectl(["annotate", "--overwrite", "pvc", member, "etcd.quorate.dev/member-id=abc"]),
  "delete an object": ({ cluster, member, pick }) =>
    cluster.kubectl([
      "delete",
      pick([
        `service/${member}`,
        `secret/${member}-tls`,
        `secret/${cluster.name}-keyring`,
        `pdb/${cluster.name}`,
        `configmap/${cluster.name}-state`,
      ]),
    ]),
};

/** Each destroys one member's data. One comes only to a whole cluster, or nothing could save the rest. */
export const LOSSES: Record<string, Fault> = {
  "empty a volume": ({ cluster, member }) => wipe(cluster, member),
  "damage a database": ({ cluster, member }) =>
    tamper(cluster, member, (data) => writeFile(`${data}/member/snap/db`, Buffer.alloc(65_536, 7))),
  "delete a claim": async ({ cluster, member }) => {
    await allowDeletion(cluster, member);
    return cluster.kubectl(["delete", "pvc,pod", member, "--wait=false"]);
  },
  "remove by hand": ({ cluster, member }) => cluster.etcdctl(["member", "remove", cluster.ids[member]]),
};

const nodesReady = () => kubectl(["wait", "--for=condition=Ready", "nodes", "--all", "--timeout=240s"]);
const toNode =
  (harm: (node: string) => Promise<Undo>): Fault =>
  async ({ pick }) => {
    const undo = await harm(pick(["node-1", "node-2", "node-3"]));
    return () => undo().then(nodesReady);
  };

/** These hit every cluster at once. */
export const DISASTERS: Record<string, Fault> = {
  "kill the operator": killOperator,
  "freeze the operator": async () => freeze(await processOf(await operatorPod(), "dist/main.js")),
  "kill a node": toNode(killNode),
  "cordon a node": toNode((node) =>
    kubectl(["cordon", node]).then(() => async () => void (await kubectl(["uncordon", node]))),
  ),
  "freeze a kubelet": toNode(freezeKubelet),
};
