import { createSocket } from "node:dgram";
import { once } from "node:events";
import { expect, test } from "@jest/globals";
import { ClusterDNS, queryDNS, type DNSAnswer } from "../../src/cluster/observe/dns.js";

const service = (name: string, age = 0): any => ({
  metadata: { name, namespace: "ns", uid: name, creationTimestamp: new Date(Date.now() - age).toISOString() },
});
const [old, fresh] = [service("demo-0", 3_600_000), service("demo-1")];

/** Replicas of CoreDNS, each with its own cache. Each sees the new Service once that many milliseconds have passed. */
async function probe(lags: number[], { siblings = [old], known = "demo-0.ns.svc.lab.example" } = {}) {
  const caches = lags.map(() => new Map<string, DNSAnswer>());
  const asked: string[] = [];
  let waited = 0;
  const query = (name: string, type: string) => {
    const replica = asked.push(name) % lags.length;
    const exists = name.endsWith(known) || (name.endsWith("demo-1.ns.svc.lab.example") && waited >= lags[replica]!);
    const answer = caches[replica]!.get(name + type) ?? (exists ? "Exists" : "Missing");
    caches[replica]!.set(name + type, answer);
    return Promise.resolve(answer);
  };
  const dns = new ClusterDNS("lab.example", query, (ms) => Promise.resolve(void (waited += ms)));
  expect(await dns.isPending(fresh, siblings)).toBe(false);
  return { waited, asked };
}

test("up-to-date DNS causes no wait", async () => {
  expect((await probe([0, 0])).waited).toBe(0);
});

test.each([30, 900, 5000, 20_000])(
  "a replica that lags %d ms is waited for, in spite of cached misses",
  async (lag) => {
    const { waited, asked } = await probe([0, lag]);
    expect(waited).toBeGreaterThanOrEqual(lag);
    expect(waited).toBeLessThan(2 * lag + 50);
    expect(asked.filter((name) => !name.startsWith("_"))).toEqual([]);
  },
);

test("the wait ends even if the name never appears", async () => {
  expect((await probe([Infinity])).waited).toBeLessThan(25_000);
});

test("a new cluster tests DNS with the API server's Service", async () => {
  const { waited } = await probe([900], { siblings: [fresh], known: "kubernetes.default.svc.lab.example" });
  expect(waited).toBeGreaterThanOrEqual(900);
});

test("the DNS of another Kubernetes cluster, or of none, causes no wait", async () => {
  const { waited, asked } = await probe([Infinity], { known: "kubernetes.default.svc.lab.example" });
  expect([waited, asked.length]).toEqual([0, 1]);
});

test("a reconcile does not wait for a slow probe, and an old Service needs none", async () => {
  const dns = new ClusterDNS("lab.example", () => new Promise(() => undefined));
  expect([await dns.isPending(fresh, []), await dns.isPending(old, [])]).toEqual([true, false]);
});

test.each([
  ["no records", 0, "Exists"],
  ["SERVFAIL", 2, "NoResponse"],
  ["NXDOMAIN", 3, "Missing"],
])("a response with %s", async (_, code, expected) => {
  const server = createSocket("udp4").on("message", (request, { port, address }) => {
    request.writeUInt16BE(0x8180 + code, 2);
    server.send(request, port, address);
  });
  await once(server.bind(0, "127.0.0.1"), "listening");
  const answer = await queryDNS("a.example", "MX", [`127.0.0.1:${server.address().port}`]);
  server.close();
  expect(answer).toBe(expected);
});
