import { expect, test } from "@jest/globals";
import { Informer } from "../../src/kube/informer.js";
import { KubeObject } from "../../src/kube/kinds.js";
import { until } from "../../tools/lab/until.js";
import { apiOf, signal } from "../loopback.js";

const soon = (what: string, look) => until(what, look, { everyMs: 5 });

test("an informer outlives errors and expired watches, and our own write never brings a deleted object back", async () => {
  const pod = (name: string, resourceVersion: string) => ({ metadata: { name, uid: name, resourceVersion } });
  const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;
  const replies = [
    (response) => response.writeHead(500).end("busy"),
    (response) =>
      response.end(JSON.stringify({ metadata: { resourceVersion: "5" }, items: [pod("a", "1"), pod("b", "2")] })),
    (response) => response.write(line("ADDED", pod("c", "6")), () => response.destroy()),
    (response) => response.write(line("ERROR", { code: 410, message: "too old" })),
    (response) =>
      response.end(JSON.stringify({ metadata: { resourceVersion: "20" }, items: [pod("b", "2"), pod("d", "12")] })),
  ];
  const api = await apiOf((_, response) => replies.shift()?.(response));
  const quiet = { onChange: () => undefined, onError: () => undefined };
  const informer = new Informer(api, {
    place: { kind: "Pod" },
    labelSelector: "",
    groupKey: () => "all",
    ...quiet,
  });
  const names = () =>
    informer
      .group("all")
      .map(({ metadata }) => metadata.name)
      .join();

  await informer.start(signal().signal);
  await soon("it has listed again", () => names() === "b,d");
  informer.offer(KubeObject.parse(pod("c", "6")));
  informer.offer(KubeObject.parse(pod("e", "100")));
  expect(names()).toBe("b,d,e");
});
