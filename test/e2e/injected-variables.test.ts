import { expect } from "@jest/globals";
import { installWebhook, patched } from "./support/admission.js";
import { proxyFor } from "./support/proxy.js";
import { scenario } from "./support/scenario.js";

const ETCD = "/spec/containers/0";
const variable = (at: string, name: string, value: string) => ({
  op: "add",
  path: `${ETCD}/env/${at}`,
  value: { name, value },
});
const envFrom = (name: string) => ({ op: "add", path: `${ETCD}/envFrom`, value: [{ configMapRef: { name } }] });

scenario("members bypass an injected proxy, and status names a variable that still keeps one out", async (s) => {
  const proxy = await proxyFor(s);
  const url = proxy.url.replace("//", "//user:top-secret@");
  const cluster = await s.handle();
  const configMap = (name: string, ...entries: string[]) =>
    cluster.kubectl(["create", "configmap", name, ...entries.map((entry) => `--from-literal=${entry}`)]);
  await configMap("proxy", `HTTP_PROXY=${url}`, "NO_PROXY=localhost", "no_proxy=localhost");
  await configMap("settings", "ETCD_FORCE_NEW_CLUSTER=true");
  const usual = [variable("-", "HTTPS_PROXY", url), variable("0", "https_proxy", url), envFrom("proxy")];
  let injection: object[] = usual;
  await installWebhook(s, { resources: ["pods"], operations: ["CREATE"] }, () => patched(injection));
  await cluster.apply({ replicas: 2, repair: { joinTimeoutSeconds: 600 } });
  await cluster.expectWhole(2);
  expect([...proxy.targets]).toEqual([]);
  const { runs } = cluster;

  injection = [...usual, variable("-", "NO_PROXY", "localhost"), variable("-", "no_proxy", "localhost")];
  await cluster.scale(3);
  await cluster.shows(
    "MemberJoin",
    "PeerUnreachable",
    /the Pod demo-2 has https_proxy set, and .* is not in its NO_PROXY/,
  );
  expect([...proxy.targets]).toContain(`demo-0.${s.namespace}.svc:2380`);

  injection = [envFrom("settings")];
  await cluster.shows("MemberJoin", "MemberCrashing", /conflicting environment variable.*ETCD_FORCE_NEW_CLUSTER/);

  injection = usual;
  await cluster.expectWhole(3);
  expect(cluster.runs.slice(0, 2)).toEqual(runs);
  expect(JSON.stringify([cluster.history, await cluster.events()])).not.toContain("top-secret");
});
