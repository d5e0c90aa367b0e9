import { expect, test } from "@jest/globals";
import { LABELS } from "../../src/api/names.js";
import { KubeObject } from "../../src/kube/kinds.js";
import { Store } from "../../src/kube/store.js";
import { apiOf } from "../loopback.js";

const secret = (name: string, resourceVersion: string, uid = name) =>
  KubeObject.parse({ metadata: { namespace: "ns", name, uid, resourceVersion, labels: { [LABELS.cluster]: "demo" } } });

test("a live read shows what the API server holds, and takes from the cache only that very version", async () => {
  const cached = [secret("same", "1"), secret("changed", "2"), secret("remade", "3"), secret("gone", "4")];
  const live = [secret("same", "1"), secret("changed", "5"), secret("remade", "3", "other"), secret("new", "6")];
  const api = await apiOf(({ url = "" }, response) => {
    const items = url.includes("/secrets") ? live : [];
    response.end(JSON.stringify({ metadata: { namespace: "ns", name: "demo", resourceVersion: "9" }, items }));
  });
  const store = new Store(api, undefined, { onChange() {}, onError() {} });
  for (const each of cached) store.written("Secret", each);

  const read = (await store.live("ns/demo"))?.Secret;
  expect(read).toEqual(live);
  expect(read?.[0]).toBe(cached[0]);
});

test("after a live read, the cache never shows an older spec", async () => {
  const cluster = (resourceVersion: string, replicas: number) =>
    KubeObject.parse({ metadata: { namespace: "ns", name: "demo", uid: "a", resourceVersion }, spec: { replicas } });
  const api = await apiOf((_, response) => response.end(JSON.stringify({ ...cluster("9", 5), items: [] })));
  const store = new Store(api, undefined, { onChange() {}, onError() {} });
  store.written("EtcdCluster", cluster("1", 3));

  await store.live("ns/demo");
  expect(store.cached("ns/demo")?.cluster.spec).toEqual({ replicas: 5 });
});
