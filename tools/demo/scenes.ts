import { z } from "zod";
import type { Status } from "../../src/api/status.js";
import { until } from "../lab/until.js";
import type { Stage } from "./stage.js";

const isReady = ({ reason }: Status): boolean => reason === "ClusterReady";
const ETCDCTL = ["exec", "demo-etcdctl", "--", "etcdctl"];

async function create(stage: Stage): Promise<void> {
  stage.scene("A new cluster: every member but the first joins as a learner");
  await stage.kubectl("apply", "-f", "deploy/examples/demo.yaml", "-f", "deploy/examples/client.yaml");
  await stage.follow("the cluster is ready", isReady);
  await stage.kubectl("get", "etcd");
  await stage.quietly("wait", "--for=condition=Ready", "pod/demo-etcdctl", "--timeout=240s");
  await stage.change(...ETCDCTL, "put", "greeting", "hello");
  await stage.kubectl(...ETCDCTL, "get", "greeting");
}

async function wedge(stage: Stage): Promise<void> {
  stage.scene("A join gets stuck: somebody's dead learner holds etcd's one learner slot");
  await stage.patch({ repair: { unhealthyTimeoutSeconds: 15 } });
  const add = ["member", "add", "forgotten", "--learner", "--peer-urls=https://forgotten.invalid:2380"];
  // etcd refuses an add for some seconds after the last join.
  await until("etcd takes the learner", () => stage.kubectl(...ETCDCTL, ...add).then(() => true), { everyMs: 3000 });
  await stage.kubectl("scale", "etcd", "demo", "--replicas=5");
  stage.explain(await stage.follow("the cause shows", ({ reason }) => reason === "UnknownMember"));
  await stage.follow("the join has healed", isReady);
  await stage.patch({ replicas: 3, repair: null });
  await stage.follow("the cluster has shrunk", isReady);
}

async function rollOut(stage: Stage): Promise<void> {
  stage.scene("A new version: a canary tries it on real data, without a vote");
  await stage.change(...ETCDCTL, "put", "before-the-rollouts", "still here");
  await stage.patch({
    version: "3.7.5",
    rollout: { canary: { promotion: { delaySeconds: 5, scaleDownDelaySeconds: 5 } } },
  });
  await stage.follow("the rollout has ended", isReady);
  await stage.kubectl("get", "etcd", "demo", "-o=jsonpath={.status.version}");

  stage.scene("A version that does not exist: the canary fails, and no voter is touched");
  await stage.patch({ version: "3.7.999", rollout: { progressDeadlineSeconds: 15 } });
  stage.explain(
    await stage.follow(
      "it is rolled back",
      ({ reason, members }) => reason === "RolloutRolledBack" && members.length === 3,
    ),
  );
  await stage.kubectl("get", "etcd", "demo", "-o=jsonpath={.status.members[*].version}");
  await stage.patch({ version: "3.7.5", rollout: null });
  await stage.follow("the cluster is ready", isReady);
  await stage.kubectl(...ETCDCTL, "get", "before-the-rollouts");
}

async function recover(stage: Stage): Promise<void> {
  stage.scene("Two of three volumes are lost: status says what to type");
  await stage.change(...ETCDCTL, "put", "before-the-loss", "recovered");
  const [survivor = "", ...lost] = (await stage.follow("the cluster is ready", isReady)).members.map(
    ({ name }) => name,
  );
  await stage.kubectl("delete", "pvc,pod", ...lost);
  stage.explain(
    await stage.follow("the loss shows", ({ conditions }) => JSON.stringify(conditions).includes("Too few")),
  );
  await stage.kubectl("annotate", "etcd", "demo", `etcd.quorate.dev/recover=${survivor}`);
  await stage.follow("the cluster is back", isReady);
  await stage.kubectl(...ETCDCTL, "get", "before-the-loss");
}

async function undoDelete(stage: Stage): Promise<void> {
  stage.scene("A wrong delete: the shipped changes show it, and the cluster goes back to the revision before");
  await stage.kubectl("apply", "-f", "tools/demo/backups.yaml");
  await stage.patch({
    backup: { destination: { volume: { claimName: "backups" } }, continuous: { enabled: true, intervalSeconds: 1 } },
  });
  await stage.follow("changes are shipped", ({ backup }) => backup !== undefined);
  for (const order of ["tea", "milk"]) await stage.change(...ETCDCTL, "put", `orders/${order}`, "paid");
  await stage.kubectl(...ETCDCTL, "del", "--prefix", "orders/");
  const Reply = z.object({ header: z.object({ revision: z.number() }) });
  const { revision } = Reply.parse(JSON.parse(await stage.quietly(...ETCDCTL, "get", "none", "-w=json"))).header;
  await stage.follow("the delete is shipped", ({ backup }) => backup?.recoverableRevision === revision);
  await stage.plugin("history", "demo", "--prefix=orders/");
  await stage.plugin("restore", "demo", `--revision=${revision - 1}`, "--yes");
  await stage.follow("the cluster is whole again", isReady);
  await stage.kubectl(...ETCDCTL, "get", "--prefix", "orders/");
}

async function adopt(stage: Stage): Promise<void> {
  stage.scene("An etcd that quorate did not make is taken over while it runs, in the namespace migration");
  await stage.quietly("create", "namespace", "migration");
  stage.namespace = "migration";
  await stage.kubectl("apply", "-f", "tools/demo/source.yaml");
  await stage.quietly("rollout", "status", "statefulset/old", "--timeout=240s");
  const put = ["exec", "old-0", "--", "etcdctl", "put", "before-quorate", "adopted"];
  await until("the source takes a write", () => stage.change(...put), { everyMs: 1000 });
  await stage.kubectl("apply", "-f", "deploy/examples/adopt.yaml");
  stage.explain(await stage.follow("the source is checked", ({ reason }) => reason === "Checked"));
  await stage.patch({ adopt: { checkOnly: false } });
  const { clusterID } = await stage.follow("the members have joined", ({ reason }) => reason === "AwaitingCutover");
  await stage.kubectl("annotate", "etcd", "demo", `etcd.quorate.dev/cutover=${clusterID}`);
  const { leader = "" } = await stage.follow("the source's members have left", isReady);
  await stage.kubectl("exec", leader, "--", "etcdctl", "--endpoints=old:2379", "get", "before-quorate");
}

export const SCENES = [create, wedge, rollOut, recover, undoDelete, adopt];
