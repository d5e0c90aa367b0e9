import { readFileSync } from "node:fs";
import { expect } from "@jest/globals";
import { run } from "../../../tools/lab/shell.js";
import { OutsideOperator } from "../support/outside.js";
import { installed, pluginEnv, pluginIn } from "../support/plugin.js";
import { scenario } from "../support/scenario.js";

scenario("the installed package works on the oldest Node.js that it allows: operator and plugin", async (s) => {
  const { engines } = JSON.parse(readFileSync(installed("tarball", "quorate/package.json"), "utf8"));
  const oldest = new RegExp(`^v${/\d+/.exec(engines.node)?.[0]}\\.`);
  const [operator, plugin] = [await OutsideOperator.of(s), pluginIn(s.namespace)];
  const cluster = await s.cluster({ replicas: 1 });
  expect(await run([`/proc/${operator.pid}/exe`, "--version"])).toMatch(oldest);
  const env = { ...pluginEnv(), NODE_OPTIONS: "--import=data:text/javascript,console.log(process.version)" };
  expect(await run(["kubectl", "quorate", "--help"], { env })).toMatch(oldest);

  expect(await plugin(["status", "demo"])).toMatch(/demo-0 +Voter +leader/);
  expect(await plugin(["etcdctl", "demo", "--", "put", "greeting", "hello"])).toBe("OK\n");
  expect(await cluster.use((client) => client.get("greeting").string())).toBe("hello");
});
