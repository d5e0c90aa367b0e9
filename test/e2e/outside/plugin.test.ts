import { spawn } from "node:child_process";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { labSettings } from "../../../tools/lab/settings.js";
import { run } from "../../../tools/lab/shell.js";
import { until } from "../../../tools/lab/until.js";
import { OutsideOperator } from "../support/outside.js";
import { installed, pluginEnv, pluginIn } from "../support/plugin.js";
import { promotion, rolledOut } from "../support/rollouts.js";
import { scenario } from "../support/scenario.js";
import { wipe } from "../support/volumes.js";

scenario("kubectl quorate, with an operator that was installed from a git URL", async (s) => {
  for (const from of ["tarball", "git"] as const)
    expect(await readdir(installed(from, "quorate/crds"))).toEqual(
      expect.arrayContaining(["etcdclusters.yaml", "etcdbackups.yaml"]),
    );
  const [cluster, plugin] = [await s.handle(), pluginIn(s.namespace)];
  const env = [{ name: "TOKEN", value: "not-for-the-report" }];
  const rollout = promotion({ auto: false, scaleDownDelaySeconds: 0 });
  await cluster.apply({ replicas: 1, auth: { enabled: true }, podTemplate: { spec: { env } }, ...rollout });
  expect(await plugin(["status"])).toContain("has no status yet. Is the operator running");
  await OutsideOperator.of(s, { program: installed("git", ".bin/quorate") });
  await cluster.ready();

  const watcher = spawn("kubectl", ["quorate", "status", "-A", "--watch"], {
    env: { ...process.env, ...pluginEnv("git") },
  });
  let watched = "";
  watcher.stdout.on("data", (chunk) => (watched += chunk));
  s.finally(() => watcher.kill());
  expect(await plugin(["status", "demo", "--context=lab"])).toMatch(
    /demo {2}Running {2}1\/1 healthy.*\n\nMEMBER.*\ndemo-0 +Voter +leader +0 +3.6.17/,
  );
  expect(JSON.parse(await plugin(["status", "-ojson"])).items).toMatchObject([
    { name: "demo", status: { phase: "Running" } },
  ]);
  await expect(plugin(["status", "--as=nobody"])).rejects.toThrow('User "nobody" cannot list');

  expect(await plugin(["etcdctl", "demo", "--", "put", "a $(b); c"], "from stdin")).toBe("OK\n");
  const folder = join(labSettings().state, `it's ${s.namespace}`);
  const variables = await plugin(["credentials", "demo", `--dir=${folder}`]);
  expect(await run(["bash", "-c", `${variables}\netcdctl get 'a $(b); c' --print-value-only`])).toBe("from stdin\n");
  expect((await stat(join(folder, "tls.key"))).mode & 0o777).toBe(0o600);
  const [report, secret] = [await plugin(["report", "demo"]), await cluster.secret("demo-client")];
  expect(JSON.parse(report).memberLogs["demo-0"].now.length).toBeGreaterThan(10);
  for (const text of [secret.password, "PRIVATE KEY", "not-for-the-report"])
    expect(report + variables).not.toContain(text);

  await plugin(["pause", "demo"]);
  await expect(plugin(["retry", "demo"])).rejects.toThrow("is paused");
  await plugin(["resume", "demo"]);
  await expect(plugin(["retry", "demo"])).rejects.toThrow("no rollout was rolled back");
  await expect(plugin(["replace", "demo", "demo-0"], "no\n")).rejects.toThrow("Nothing was done");
  await expect(plugin(["recover", "demo", "demo-0", "--yes"])).rejects.toThrow("has quorum");
  await cluster.patch({ version: "3.7.5" });
  await cluster.has("Ready", "AwaitingPromotion");
  expect(await plugin(["status"])).toContain(`What to type\n  kubectl quorate promote demo -n ${s.namespace}`);
  expect(await plugin(["promote", "demo"])).toContain("demo-1 is promoted");
  await rolledOut(cluster);
  expect(watched).toMatch(/demo-1 +Registered.*demo-1 +Canary.*rollout to 3.7.5: 1 of/s);
  expect(watched).not.toContain("\x1b");

  const { runs } = cluster;
  expect(JSON.parse(await plugin(["restart", "demo", "-o", "json"], "yes\n")).result).toBe("Accepted");
  await until("it has restarted", () => cluster.runs[0] && cluster.runs[0][1] !== runs[0]?.[1]);
  await cluster.ready();
  await plugin(["replace", "demo", "demo-1", "-y"]);
  await cluster.reaches("has lost demo-1", () => !cluster.ids["demo-1"]);
  await cluster.scale(2);
  await cluster.expectWhole(2);
  await wipe(cluster, "demo-2");
  await cluster.has("Available", "Unavailable", /Too few volumes/);
  await cluster.scale(1);
  expect(await plugin(["status"])).toContain("kubectl quorate recover demo demo-3");
  expect(await plugin(["recover", "demo"], "yes\n")).toContain("from the database of demo-3");
  await cluster.ready();
  expect(await plugin(["etcdctl", "demo", "--", "get", "--prefix", "a", "--print-value-only"])).toBe("from stdin\n");
});
