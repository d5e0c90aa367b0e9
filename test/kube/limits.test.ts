import { expect, test } from "@jest/globals";
import { KubeApi, listMiBWithin } from "../../src/kube/api.js";
import { Informer } from "../../src/kube/informer.js";
import { until } from "../../tools/lab/until.js";
import { apiOf, endings, flood } from "../loopback.js";

const soon = (what: string, look) => until(what, look, { everyMs: 5 });

const POD = { kind: "Pod", namespace: "ns", name: "a" } as const;
const pod = (name: string, more = {}) => ({ metadata: { name, uid: name, resourceVersion: "7" }, ...more });

const page = (items: object[], next = "") =>
  JSON.stringify({ metadata: { resourceVersion: "5", continue: next }, items });

const event = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;
const queryOf = (request) => new URL(request.url, "http://127.0.0.1").searchParams;

function inform(api: KubeApi) {
  const [errors, stop]: [string[], AbortController] = [[], new AbortController()];
  const informer = new Informer(api, {
    place: { kind: "Pod" },
    labelSelector: "",
    groupKey: () => "all",
    onChange: () => undefined,
    onError: (error: any) => errors.push(error.message),
  });
  endings.unshift(() => stop.abort());
  void informer.start(stop.signal);
  return { informer, errors };
}

test.each([
  [200, { message: expect.stringMatching(/pods\/a is larger than the limit of 32 MiB/) }],
  [500, { code: 500, message: "HTTP 500: its body is larger than the limit of 1 MiB" }],
])("a huge reply of the API server with status %d is refused, and not read to its end", async (code, error) => {
  let taken: Promise<number> | undefined;
  const api = await apiOf((_, response) => void (taken = flood(response.writeHead(code))));
  await expect(api.get(POD)).rejects.toMatchObject(error);
  expect(await taken).toBeLessThan(150);
});

test.each([
  ["empty", [], 2100, /more than the limit of 2000 pages/],
  ["full", [pod("a", { data: "x".repeat(16 * 2 ** 20) })], 20, /larger than the limit of 256 MiB/],
])("a list of too many %s pages is refused", async (_, items, pages, message) => {
  const api = await apiOf((_, response) => response.end(page(items, --pages > 0 ? String(pages) : "")));
  await expect(api.list({ kind: "Pod" }).then(() => "listed")).rejects.toThrow(message);
});

test("a list may take a quarter of a larger memory limit", async () => {
  const noLimit = [0, 2 ** 64];
  expect([...noLimit, 2 ** 29, 2 ** 30, 1.5 * 2 ** 30].map(listMiBWithin)).toEqual([256, 256, 256, 256, 384]);
  const { transport } = await apiOf((_, response) => response.end(page([pod("a", { data: "x".repeat(2 ** 21) })])));
  await expect(new KubeApi(transport, 1).list({ kind: "Pod" })).rejects.toThrow("larger than the limit of 1 MiB");
});

test("objects that are too large for one page are listed in smaller ones", async () => {
  const api = await apiOf((request, response) => {
    if (Number(queryOf(request).get("limit")) > 100) void flood(response);
    else response.end(queryOf(request).get("continue") ? page([pod("b")]) : page([pod("a")], "more"));
  });
  expect((await api.list({ kind: "Pod" })).items.map(({ metadata }) => metadata.name)).toEqual(["a", "b"]);
});

test("a watch event that never ends is refused, and a list gets past it", async () => {
  const replies = [(it) => it.end(page([])), flood, (it) => it.end(page([pod("after")]))];
  const { informer, errors } = inform(await apiOf((_, response) => void replies.shift()?.(response)));
  await soon("it has failed", () => errors.length > 0);
  expect(errors[0]).toMatch(/an event in the watch of \/api\/v1\/pods is larger than the limit of 16 MiB/);
  await soon("it has listed again", () => informer.all().length === 1);
});

test("a watch may bring more than the limit in all, and may cut its events anywhere", async () => {
  const names = Array.from({ length: 20 }, (_, n) => `pod-${n}`);
  const data = "é".repeat(2 ** 19);
  const api = await apiOf((request, response) => {
    if (queryOf(request).has("watch"))
      response.write(names.map((name) => event("ADDED", pod(name, { data }))).join(""));
    else response.end(page([]));
  });
  const { informer, errors } = inform(api);
  await soon("all have come", () => informer.all().length === names.length);
  expect([errors, informer.all().every((object) => object.data === data)]).toEqual([[], true]);
});

// The pauses below are only ever held to a least length, which a slow machine cannot break.
test.each([
  ["with nothing", ""],
  ["after a bookmark", event("BOOKMARK", { metadata: { resourceVersion: "9" } })],
  ["with 410", event("ERROR", { code: 410, message: "too old" })],
])("a watch that the server keeps closing %s is opened after ever longer pauses", async (_, body) => {
  const times: number[] = [];
  const api = await apiOf((request, response) => {
    if (queryOf(request).has("watch")) times.push(performance.now());
    response.end(queryOf(request).has("watch") ? body : page([]));
  });
  inform(api);
  await soon("it has watched five times", () => times.length >= 5);
  expect(times[4]! - times[0]!).toBeGreaterThan(1400);
});

/** An API server that refuses so many calls, and notes when each came. */
async function busy(refusals: number, code: number, retryAfter: string) {
  const times: number[] = [];
  const api = await apiOf((request, response) => {
    if (queryOf(request).has("limit")) response.end(page([]));
    else if (times.push(performance.now()) <= refusals)
      response.writeHead(code, { "Retry-After": retryAfter }).end("busy");
    else response.end(JSON.stringify(pod("a")));
  });
  return { api, times };
}

test.each([429, 503])("a read that gets %d is sent again after its Retry-After", async (code) => {
  const { api, times } = await busy(1, code, "1");
  expect(await api.get(POD)).toMatchObject(pod("a"));
  expect(times[1]! - times[0]!).toBeGreaterThan(950);
});

test("a read that is always refused fails after three tries", async () => {
  const { api, times } = await busy(Infinity, 429, "0");
  await expect(api.get(POD)).rejects.toMatchObject({ code: 429 });
  expect(times).toHaveLength(3);
});

test.each(["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])(
  "Retry-After: %s holds back that call alone, for a minute",
  async (header) => {
    const { api, times } = await busy(1, 429, header);
    await expect(api.get(POD)).rejects.toMatchObject({ code: 429, retryAfterMs: 60_000 });
    await expect(api.get(POD)).rejects.toMatchObject({ code: 429 });
    expect(times).toHaveLength(1);
    expect(await api.get({ ...POD, name: "other" })).toBeDefined();
  },
);

test("a write is never sent again by itself, and its caller cannot send it before its Retry-After", async () => {
  const { api, times } = await busy(1, 429, "1");
  await expect(api.mergePod({ metadata: POD }, {})).rejects.toMatchObject({ code: 429 });
  expect(times).toHaveLength(1);
  await soon("it is taken", () => api.mergePod({ metadata: POD }, {}));
  expect(times[1]! - times[0]!).toBeGreaterThan(950);
});

test("a watch waits out its Retry-After", async () => {
  const { api, times } = await busy(Infinity, 429, "1");
  inform(api);
  await soon("it has asked again", () => times.length >= 2);
  expect(times[1]! - times[0]!).toBeGreaterThan(950);
});
