import { once } from "node:events";
import { createServer } from "node:net";
import { expect } from "@jest/globals";
import { kubectl } from "../support/kube.js";
import { OutsideOperator } from "../support/outside.js";
import { promotion, rolledOut } from "../support/rollouts.js";
import { scenario } from "../support/scenario.js";

scenario("proxy variables do not capture member traffic; and the operator's flags work", async (s) => {
  let captured = 0;
  const proxy = createServer((socket) => socket.destroy(void captured++));
  await once(proxy.listen(7200, "127.0.0.1"), "listening");
  s.finally(() => proxy.close());
  const names = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "grpc_proxy"];
  const env = Object.fromEntries(names.map((name) => [name, "http://127.0.0.1:7200"]));
  await OutsideOperator.of(s, { env, args: ["--max-concurrent-rollouts=1"] });
  const elsewhere = await s.makeNamespace();
  await kubectl(["apply", "-n", elsewhere, "-f", "deploy/examples/demo.yaml"]);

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
  // A rollout that is paused gives its turn away.
  await first.pause();
  await rolledOut(second);
  await first.patch({ paused: false });
  await first.request("promote", "first-1");
  await rolledOut(first);
  expect(captured).toBe(0);
  expect(await kubectl(["get", "-n", elsewhere, "etcd", "demo", "-o", "jsonpath={.status.phase}"])).toBe("");
});
