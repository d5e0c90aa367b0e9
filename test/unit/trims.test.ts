import { expect, test } from "@jest/globals";
import { KubeObject } from "../../src/kube/kinds.js";
import { contentOf, encode, trimSecret } from "../../src/kube/secret.js";
import { podOf, trimPod } from "../../src/observe/pod.js";

const metadata = { name: "demo-0", uid: "u", labels: { a: "b" } };

test("a cached Pod reads as the whole one did, and keeps neither spec nor status", () => {
  const whole = KubeObject.parse({
    metadata,
    spec: { nodeName: "node-1", containers: [{ name: "etcd", resources: { limits: { memory: "1Gi" } } }] },
    status: { podIP: "10.0.0.1", conditions: [{ type: "Ready", status: "True" }] },
  });
  const trimmed = trimPod(whole);
  expect(Object.keys(trimmed)).toEqual(["metadata"]);
  expect(podOf(trimmed)).toEqual(podOf(whole));
  expect(podOf(trimmed)).toMatchObject({ ip: "10.0.0.1", ready: true, memoryLimit: "1Gi", node: { name: "node-1" } });
});

test("a Pod that cannot be read fails its cluster's pass, and not the watch of all", () => {
  const trimmed = trimPod(KubeObject.parse({ metadata, spec: {} }));
  expect(() => podOf(trimmed)).toThrow("containers");
});

test.each([[{ password: "pässword", "ca.crt": "a\nb\n" }], [{}]])("a cached Secret holds %j once", (content) => {
  const trimmed = trimSecret(KubeObject.parse({ metadata, data: encode(content) }));
  expect(trimmed).not.toHaveProperty("data");
  expect(contentOf(trimmed)).toEqual(content);
});
