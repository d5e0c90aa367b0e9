import { expect, test } from "@jest/globals";
import { Election } from "../../src/kube/election.js";
import { KubeError } from "../../src/kube/errors.js";
import { until } from "../../tools/lab/until.js";
import { apiOf, signal } from "../loopback.js";

const soon = (what: string, look) => until(what, look, { everyMs: 5 });

test("one operator leads, stops before its Lease ends when cut off, and hands over when it ends", async () => {
  let lease: any;
  let isCutOff = false;
  const write = async (version: string | undefined, spec: object) => {
    if (version !== lease?.metadata.resourceVersion) throw new KubeError(409, "Conflict", "");
    return (lease = {
      metadata: { resourceVersion: String(Number(version ?? 0) + 1) },
      spec: { ...lease?.spec, ...spec },
    });
  };
  const elect = (identity: string) => {
    const get = async () => (identity === "a" && isCutOff ? Promise.reject(new Error("away")) : lease);
    const api: any = {
      get,
      create: (_, { spec }) => write(undefined, spec),
      merge: (_, { metadata, spec }) => write(metadata.resourceVersion, spec),
    };
    const [election, stop] = [
      new Election(api, { namespace: "ns", name: "quorate", identity, leaseMs: 600, onError: () => undefined }),
      signal(),
    ];
    const ended = election.run(stop.signal);
    return { election, end: () => (stop.abort(), ended) };
  };
  const a = elect("a");
  await soon("a leads", () => a.election.term);
  isCutOff = true;
  const b = elect("b");
  await soon("b leads", () => b.election.term);
  expect(a.election.term).toBeUndefined();
  await b.end();
  expect(lease.spec.holderIdentity).toBe("");
});

test("an operator whose term has ended changes nothing, and still reports what it has done", async () => {
  const paths: string[] = [];
  const body = { metadata: { namespace: "ns", name: "a" } };
  const api = await apiOf(({ url = "" }, response) => (paths.push(url), response.end(JSON.stringify(body))));
  api.mayWrite = () => false;
  await expect(api.create("Pod", body)).rejects.toThrow("does not hold the Lease");
  await api.create("Event", body);
  expect(paths).toEqual(["/api/v1/namespaces/ns/events"]);
});
