import { once } from "node:events";
import { createServer } from "node:net";
import { expect } from "@jest/globals";
import { HUB } from "../../lab/network.js";
import { until } from "../../lab/until.js";
import { kubectl, operatorPod } from "../support/kube.js";
import { killOperator, reconfigureOperator } from "../support/operator.js";
import { promotion, rolledOut } from "../support/rollouts.js";
import { scenarioAlone } from "../support/scenario.js";

scenarioAlone(
  "J1: the operator is killed right after an add; the join finishes, and an idle cluster is untouched",
  async (s) => {
    const impatient = { repair: { unhealthyTimeoutSeconds: 10 } };
    const [idle, { cluster, workload }] = await Promise.all([
      s.cluster(impatient, "idle"),
      s.busyCluster({ replicas: 2 }),
    ]);
    const { ids, runs } = idle;
    await cluster.scale(3);
    const isAdded = async () =>
      (await cluster.ask((client) => client.list(true, 5000))).find(({ isLearner }) => isLearner);
    const { id } = await until("etcd lists the learner", isAdded, { everyMs: 20 });
    await killOperator();
    await cluster.expectWhole(3);
    await idle.passes(2);
    expect([cluster.ids["demo-2"], idle.ids, idle.runs]).toEqual([id, ids, runs]);
    await workload.expectNothingLost();
  },
);

scenarioAlone("J11: proxy variables do not capture member traffic; and the operator's flags work", async (s) => {
  let captured = 0;
  const proxy = createServer((socket) => socket.destroy(void captured++));
  await once(proxy.listen(7200, HUB), "listening");
  s.finally(() => proxy.close());
  const env = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "grpc_proxy"].map((name) => ({
    name,
    value: `http://${HUB}:7200`,
  }));
  s.finally(
    await reconfigureOperator({
      env,
      args: ["--leader-elect", "--http-port=8080", `--namespaces=${s.namespace}`, "--max-concurrent-rollouts=1"],
    }),
  );
  await kubectl(["apply", "-n", "default", "-f", "deploy/examples/demo.yaml"]);
  s.finally(() => kubectl(["delete", "-n", "default", "etcd", "demo"]));

  const spec = { replicas: 1, version: "3.5.15", ...promotion({ auto: false, scaleDownDelaySeconds: 0 }) };
  const [first, second] = await Promise.all([
    s.cluster(spec, "first"),
    s.cluster({ ...spec, tls: { mode: "Disabled" } }, "second"),
  ]);
  await first.patch({ version: "3.5.37" });
  await first.shows("Progressing", "AwaitingPromotion");
  await second.patch({ version: "3.5.37", ...promotion({ auto: true, delaySeconds: 0 }) });
  await second.shows("Ready", "RolloutPending", /--max-concurrent-rollouts/);
  expect([second.status.rollout.state, second.pods.length]).toEqual(["Pending", 1]);
  await first.request("promote", "first-1");
  await Promise.all([rolledOut(first), rolledOut(second)]);
  expect(captured).toBe(0);
  expect(await kubectl(["get", "-n", "default", "etcd", "demo", "-o", "jsonpath={.status.phase}"])).toBe("");
});

scenarioAlone("the operator runs as non-root on a read-only file system", async () => {
  const { metadata } = await until(
    "the operator runs",
    async () => (await operatorPod()).status.containerStatuses[0].ready && operatorPod(),
  );
  const node = (code: string) => kubectl(["-n", "quorate-system", "exec", metadata.name, "--", "node", "-p", code]);
  expect(await node("process.getuid()")).toBe("65532\n");
  await expect(node("fs.writeFileSync('/tmp/x', '')")).rejects.toThrow("EROFS");
});
