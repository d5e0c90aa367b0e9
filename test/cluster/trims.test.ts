import { expect, test } from "@jest/globals";
import { readPod, trimPod } from "../../src/cluster/observe/pod.js";
import { KubeObject } from "../../src/kube/kinds.js";
import { secretValues, encode, trimSecret } from "../../src/kube/secret.js";

const metadata = { name: "demo-0", uid: "u", labels: { a: "b" } };

test("a cached Pod reads as the whole one did, and keeps neither spec nor status", () => {
  const whole = KubeObject.parse({
    metadata,
    spec: { nodeName: "node-1", containers: [{ name: "etcd", resources: { limits: { memory: "1Gi" } } }] },
    status: { podIP: "10.0.0.1", conditions: [{ type: "Ready", status: "True" }] },
  });
  const trimmed = trimPod(whole);
  expect(Object.keys(trimmed)).toEqual(["metadata"]);
  expect(readPod(trimmed)).toEqual(readPod(whole));
  expect(readPod(trimmed)).toMatchObject({ ip: "10.0.0.1", ready: true, memoryLimit: "1Gi", node: { name: "node-1" } });
});

test("a Pod that cannot be read fails its cluster's pass, and not the watch of all", () => {
  const trimmed = trimPod(KubeObject.parse({ metadata, spec: {} }));
  expect(() => readPod(trimmed)).toThrow("containers");
});

test.each([[{ password: "pässword", "ca.crt": "a\nb\n" }], [{}]])("a cached Secret holds %j once", (content) => {
  const trimmed = trimSecret(KubeObject.parse({ metadata, data: encode(content) }));
  expect(trimmed).not.toHaveProperty("data");
  expect(secretValues(trimmed)).toEqual(content);
});
