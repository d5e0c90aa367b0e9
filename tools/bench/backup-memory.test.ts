import { randomBytes } from "node:crypto";
import { expect } from "@jest/globals";
import { ageKey, bucketFor, pvcFor, ended, requestBackup } from "../../test/e2e/support/backups.js";
import { AZURE_KEY, NO_METADATA_SERVER, startAzurite, startGCS } from "../../test/e2e/support/clouds.js";
import { scenarioAlone } from "../../test/e2e/support/scenario.js";
import { costOf, MIB } from "./agent.js";
import { LIMIT_MS, printTable, ratio } from "./table.js";

scenarioAlone(
  "the peak memory of an encrypted backup, for 200 MiB and for 2 GiB",
  async (s) => {
    const { recipient, identity } = await ageKey();
    const backup = {
      encryption: { recipients: [recipient], identitySecretName: "identity" },
      podTemplate: NO_METADATA_SERVER,
    };
    const cluster = await s.cluster({ replicas: 1, storage: { size: "16Gi" }, backup });
    const [{ s3 }, gcs, { azure }] = await Promise.all([
      bucketFor(cluster),
      startGCS(s),
      startAzurite(s),
      pvcFor(cluster, "snapshots"),
    ]);
    await cluster.putSecret("azure", { AZURE_STORAGE_KEY: AZURE_KEY });
    await cluster.putSecret("identity", { identity });
    const destinations = { s3, gcs, azure, volume: { claimName: "snapshots" } };
    const peaks: Record<string, number[]> = {};
    let written = 0;
    for (const size of [200, 2048]) {
      await cluster.use(async (client) => {
        for (; written < size; written++) await client.put(`large/${written}`).value(randomBytes(MIB)).exec();
      });
      for (const [kind, settings] of Object.entries(destinations)) {
        await cluster.patch({ backup: { compression: kind === "s3" ? "Gzip" : "None" } });
        await requestBackup(cluster, `${kind}-${size}`, { destination: { [kind]: settings } });
        (peaks[`to ${kind}`] ??= []).push((await costOf(cluster, `${kind}-${size}-`)).mebibytes);
        expect((await ended(cluster, `${kind}-${size}`)).message).toBe("");
      }
      const copy = await s.handle(`copy${size}`);
      await copy.apply({ replicas: 1, storage: { size: "16Gi" }, backup, restore: { backupName: `s3-${size}` } });
      (peaks["from s3"] ??= []).push((await costOf(copy, `${copy.name}-0-restore`)).mebibytes);
      await copy.ready();
      await copy.stop();
    }
    printTable([
      ["peak, MiB", "200 MiB", "2 GiB", "ratio"],
      ...Object.entries(peaks).map(([what, [small = 0, large = 0]]) => [
        what,
        small.toFixed(0),
        large.toFixed(0),
        ratio([large], [small]),
      ]),
    ]);
  },
  LIMIT_MS,
);
