import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { expect, test } from "@jest/globals";
import { run } from "./shell.js";
import { until } from "./until.js";

const hostState = async () => [
  await run(["ip", "-brief", "link"]),
  await run(["findmnt", "-rn", "-o", "TARGET"]),
  ...["kernel/panic", "vm/overcommit_memory", "net/ipv4/ip_forward"].map((name) =>
    readFileSync(`/proc/sys/${name}`, "utf8"),
  ),
];

test("a lab leaves nothing behind after Ctrl-C", async () => {
  const before = await hostState();
  const owner = spawn(process.execPath, ["--import=tsx", "tools/lab/cli.ts", "up", "--bare"], {
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  let output = "";
  owner.stdout.on("data", (chunk) => (output += String(chunk)));
  const [, kubeconfig = "", kubectl = ""] = await until(
    "the lab is up",
    () => /KUBECONFIG=(\S+)\s+(\S+)/.exec(output),
    { seconds: 850 },
  );
  const state = dirname(kubeconfig);
  const traces = async () => [
    ...(existsSync(state) ? ["files"] : []),
    ...((await run(["find", "/sys/fs/cgroup", "-maxdepth", "2", "-name", `${basename(state)}*`])) ? ["cgroups"] : []),
    ...((await run(["ps", "-eo", "args", "-ww"])).includes(state) ? ["processes"] : []),
  ];
  try {
    const outside = (...args: string[]) =>
      run([kubectl, `--kubeconfig=${kubeconfig}`, `--cache-dir=${state}/outside`, ...args]);
    await outside("run", "sleeper", "--image=quorate.test/pause:1");
    await outside("wait", "--for=condition=Ready", "pod/sleeper", "--timeout=120s");
    expect(await traces()).toEqual(["files", "cgroups", "processes"]);
  } finally {
    // A terminal sends it to the whole process group.
    process.kill(-Number(owner.pid), "SIGINT");
  }
  await until("no trace is left", async () => (await traces()).length === 0);
  expect(await hostState()).toEqual(before);
});
