import { join } from "node:path";
import { ROOT } from "./root.js";
import { run } from "./shell.js";
import { START_SECONDS, until } from "./until.js";

/** Where dozens of members fill the CPU, its usual share would starve the one Pod that all scenarios wait for. */
export const CPU_IN_LAB = "800m";

export async function applyManifests(kubectl: string[], tree = ROOT): Promise<void> {
  await run([...kubectl, "apply", "-k", join(tree, "deploy")]);
  // kubectl fails at once on a CRD that has no conditions yet.
  await until("the CRDs are established", () =>
    run([...kubectl, "wait", "--for=condition=Established", "crd", "--all"]).then(() => true),
  );
}

/** Installs the operator of a source tree as a user would, and waits until it runs. */
export async function installOperator(kubectl: string[], cpu?: string, tree = ROOT): Promise<void> {
  await applyManifests(kubectl, tree);
  if (cpu)
    await run([...kubectl, "-n", "quorate-system", "set", "resources", "deployment/quorate", `--requests=cpu=${cpu}`]);
  await run([
    ...kubectl,
    "-n",
    "quorate-system",
    "rollout",
    "status",
    "deployment/quorate",
    `--timeout=${START_SECONDS}s`,
  ]);
}
