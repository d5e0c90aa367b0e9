/** The programs that the lab and the tests use, each installed when it is first needed. */
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { ROOT } from "../root.js";
import { run } from "../shell.js";
import { COREDNS, HELM, KUBERNETES, PROMETHEUS, SEAWEEDFS } from "../versions.js";
import { cached } from "./cache.js";
import { fromConda, installGo } from "./conda.js";
import { unpackDebian } from "./runtime.js";

/** The folder that holds Kubernetes' programs and CoreDNS. */
export const installKubernetes = (): Promise<string> =>
  fromConda(`kubernetes-${KUBERNETES}-${COREDNS}`, [
    `kubernetes-server=${KUBERNETES}`,
    `kubernetes-client=${KUBERNETES}`,
    `coredns=${COREDNS}`,
  ]);

/** The folder that holds `weed`, the lab's S3 server. */
export const installSeaweedFS = (): Promise<string> => fromConda(`seaweedfs-${SEAWEEDFS}`, [`seaweedfs=${SEAWEEDFS}`]);

/** The folder that holds `helm` and `prometheus`. */
export const installTools = (): Promise<string> =>
  fromConda(`tools-${HELM}-${PROMETHEUS}`, [`kubernetes-helm=${HELM}`, `prometheus=${PROMETHEUS}`]);

/** conda-forge's Prometheus comes without it. */
export async function installPromtool(): Promise<string> {
  return join(
    await cached("promtool", "Unpacking promtool", (folder) => unpackDebian(["prometheus"], folder)),
    "usr/bin/promtool",
  );
}

/** Builds the program that judges health as Flux and Argo CD do. Go's own cache makes a second build quick. */
export async function buildHealthJudge(folder: string): Promise<string> {
  const go = await installGo();
  await cp(join(ROOT, "test/contract/health"), folder, { recursive: true });
  await run([go, "build", "-mod=mod", "-o", "judge", "."], { cwd: folder, env: { CGO_ENABLED: "0" } });
  return join(folder, "judge");
}
