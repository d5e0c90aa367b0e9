import { request } from "node:http";
import { posix } from "node:path";
import { expect } from "@jest/globals";
import { backUpFor, bucketFor, ENDPOINT, serveOnHub } from "./support/backups.js";
import type { TestCluster } from "./support/cluster.js";
import { scenario } from "./support/scenario.js";

const objectsIn = async (cluster: TestCluster) =>
  (await cluster.kubectl(["get", "etcdbackups", "-o", "jsonpath={.items[*].metadata.name}"])).trim().split(" ");
const descriptionKey = (key: string) => key.replace(/db$/, "json");

scenario("the shipper's snapshots displace no scheduled backup, and do not pile up", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  await cluster.apply({ replicas: 1, backup: { destination: { s3: bucket.s3 }, retention: { count: 2 } } });
  await cluster.ready();
  const daily = await backUpFor(cluster, "daily", "schedule");
  const first = await backUpFor(cluster, "gap-1", "gap/1");
  // This is how the last release described such a snapshot.
  const description = JSON.parse(String(await bucket.get(descriptionKey(first.key))));
  await bucket.put(
    descriptionKey(first.key),
    JSON.stringify({ ...description, scheduled: true, forShipper: undefined }),
  );
  const later = [await backUpFor(cluster, "gap-2", "gap/2"), await backUpFor(cluster, "gap-3", "gap/3")];
  expect(await objectsIn(cluster)).toEqual(["daily", "gap-2", "gap-3"]);
  expect(await bucket.keys()).toEqual([daily, ...later].flatMap(({ key }) => [key, descriptionKey(key)]));
});

scenario("pruning goes on past a locked file, in a folder of more than 300,000 files", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  const store = { locked: "none", extraPages: 0 };
  const endpoint = await serveOnHub(s, (incoming, reply) => {
    const { method, headers, url = "" } = incoming;
    const { pathname, searchParams } = new URL(url, ENDPOINT);
    if (method === "DELETE" && pathname.endsWith(store.locked))
      return void reply.writeHead(403).end("<Error><Code>AccessDenied</Code><Message>locked</Message></Error>");
    // The extra pages come first, and hold somebody else's files.
    const page = Number(searchParams.get("continuation-token"));
    if (searchParams.has("list-type") && page < store.extraPages) {
      const file = (n: number) => `<Contents><Key>${searchParams.get("prefix")}other/${page}-${n}</Key></Contents>`;
      const files = Array.from({ length: 1000 }, (_, n) => file(n)).join("");
      return void reply.end(`<R>${files}<NextContinuationToken>${page + 1}</NextContinuationToken></R>`);
    }
    if (page > 0)
      return void bucket.listing().then((items) => {
        const files = items.map(({ Key, Size }) => `<Contents><Key>${Key}</Key><Size>${Size}</Size></Contents>`);
        reply.end(`<R>${files.join("")}</R>`);
      });
    incoming.pipe(
      request(ENDPOINT + url, { method, headers }, (answer) =>
        answer.pipe(reply.writeHead(answer.statusCode ?? 500, answer.headers)),
      ).on("error", () => reply.destroy()),
    );
  });
  const destination = { s3: { ...bucket.s3, endpoint } };
  await cluster.apply({ replicas: 1, backup: { destination, retention: { count: 9 } } });
  await cluster.ready();
  const [locked] = [await backUpFor(cluster, "locked", "schedule"), await backUpFor(cluster, "free", "schedule")];
  const revision = "1".padStart(16, "0");
  await bucket.put(`${posix.dirname(locked.key)}/changes/${revision}-${revision}-20260101T000000.000Z.jsonl`, "x");
  Object.assign(store, { locked: locked.key, extraPages: 301 });
  await cluster.patch({ backup: { retention: { count: 1 } } });

  const newest = await backUpFor(cluster, "newest", "schedule");
  expect(await bucket.keys()).toEqual([locked, newest].flatMap(({ key }) => [key, descriptionKey(key)]));
  expect([newest.message, await objectsIn(cluster)]).toEqual([
    "Older backups could not be pruned yet: AccessDenied: locked.",
    ["locked", "newest"],
  ]);
});
