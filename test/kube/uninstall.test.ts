import { expect, test } from "@jest/globals";
import { isUninstalling } from "../../src/kube/uninstall.js";
import { apiOf } from "../loopback.js";

const WHILE_TERMINATING = ["delete", "deletecollection", "get", "list", "watch"];

test("a kind is being uninstalled once discovery no longer offers to create it", async () => {
  const resources = [
    { name: "etcdclusters", verbs: WHILE_TERMINATING },
    { name: "etcdbackups", verbs: [...WHILE_TERMINATING, "patch", "create", "update"] },
  ];
  const api = await apiOf(({ url }, response) => {
    const status = url === "/apis/etcd.quorate.dev/v1alpha1" ? 200 : 404;
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ resources }));
  });
  const kinds = ["EtcdCluster", "EtcdBackup", "EtcdRestore"] as const;
  expect(await Promise.all(kinds.map((kind) => isUninstalling(api, kind)))).toEqual([true, false, true]);
});

test("an API server that fails gives no answer either way", async () => {
  const api = await apiOf((_, response) => response.writeHead(500).end());
  await expect(isUninstalling(api, "EtcdCluster")).rejects.toThrow();
});
