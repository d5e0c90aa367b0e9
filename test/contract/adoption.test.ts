/** What the check of an adoption can learn from a real etcd. */
import { expect, test } from "@jest/globals";
import { storesKubernetes } from "../../src/features/adoption/kubernetes-storage.js";
import { servesV2 } from "../../src/etcd/http.js";
import { higherLimits } from "../../src/etcd/limits.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import { withProcesses } from "./processes.js";

const RAISED = { "max-txn-ops": "129", "max-request-bytes": String(2 ** 21) };

test.each(ETCD_MINORS)("etcd %s shows a limit on requests that is higher than quorate's", (version) =>
  withProcesses(async (processes) => {
    const [{ endpoint }] = await processes.found(version, 1, RAISED);
    expect(await higherLimits(endpoint, () => undefined)).toEqual(Object.keys(RAISED));
    expect(await higherLimits(endpoint, (flag) => RAISED[flag])).toEqual([]);
    expect(await servesV2(endpoint)).toBe(false);
  })(),
);

test(
  "the etcd of this Kubernetes is recognised by its revision, under any prefix",
  withProcesses(async (processes) => {
    const [[storage], [other]] = [await processes.found("3.6.17", 1), await processes.found("3.6.17", 1)];
    const client = connect(storage.endpoint);
    // Like Kubernetes, it writes between any two lists, and gives its etcd's revision as the resource version.
    const api: any = {
      list: async () => ({ version: (await client.put("/custom/lease").value("x")).header.revision }),
    };
    const isStorage = (etcd) =>
      etcd.ask((member) => storesKubernetes(api, { namespace: "ns", name: "demo", uid: "u" }, member));
    try {
      expect([await isStorage(storage), await isStorage(other)]).toEqual([true, false]);
    } finally {
      client.close();
    }
  }),
);
