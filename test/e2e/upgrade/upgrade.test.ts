import { checkOutReleased } from "../../../tools/lab/install/released.js";
import { CPU_IN_LAB, installOperator } from "../../../tools/lab/operator.js";
import { ROOT } from "../../../tools/lab/root.js";
import { until } from "../../../tools/lab/until.js";
import { api } from "../support/kube.js";
import { scenarioAlone } from "../support/scenario.js";
import {
  backedUpAndStopped,
  expectTakeOver,
  inMidAdoption,
  inMidJoin,
  inMidRollout,
  withContinuousBackup,
  withFolderOfBackups,
  withUsers,
} from "./parts.js";

/** Applies the manifests of a source tree, and waits until no operator of another image is left. */
async function install(tree: string, tag: string) {
  await installOperator(["kubectl"], CPU_IN_LAB, tree);
  await until(`quorate:${tag} is the only operator`, async () => {
    const pods: any[] = (await api.list({ kind: "Pod", namespace: "quorate-system" })).items;
    return pods.length === 1 && pods[0].spec.containers[0].image === `quorate:${tag}`;
  });
}

scenarioAlone("what the first release stored still opens: clusters, their state, Secrets and backups", async (s) => {
  const first = await checkOutReleased("first");
  await install(first, "first");
  const parts = [withUsers(s, first), backedUpAndStopped(s), withFolderOfBackups(s), inMidJoin(s), inMidRollout(s)];
  await expectTakeOver(await Promise.all(parts), () => install(ROOT, "dev"));
});

scenarioAlone("an upgrade of quorate restarts no member, and finishes what the released build began", async (s) => {
  const released = await checkOutReleased();
  await install(released, "released");
  const parts = [
    withUsers(s, released),
    backedUpAndStopped(s),
    inMidJoin(s),
    inMidRollout(s),
    withContinuousBackup(s),
    inMidAdoption(s),
  ];
  await expectTakeOver(await Promise.all(parts), () => install(ROOT, "dev"));
});
