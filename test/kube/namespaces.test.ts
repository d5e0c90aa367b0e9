import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { Details } from "../../src/cluster/observe/details.js";
import { pathOf } from "../../src/kube/kinds.js";
import { apiOf } from "../loopback.js";

const ASTRAY = ["", ".", "..", "../x", "../../theirs/secrets/s", "theirs/s", "%2e%2e", "..%2F..%2Ftheirs"];

/** An API server that has an object at every path, and notes which were asked for. */
async function generous() {
  const asked: string[] = [];
  const api = await apiOf((request, response) => {
    asked.push(request.url ?? "");
    response.end(JSON.stringify({ metadata: { name: "s", resourceVersion: "1" }, items: [] }));
  });
  return { api, asked };
}

test.each(ASTRAY)("a Secret named %j in a spec does not exist, and the API server is not asked", async (name) => {
  const { api, asked } = await generous();
  const details = new Details(api, undefined as any);
  const spec = { podTemplate: { spec: { imagePullSecrets: [{ name }, { name: "good" }] } } };
  expect(await details.secret("ours", name)).toEqual({ problem: "does not exist" });
  await details.pullSecretsOf({ namespace: "ours", spec } as any);
  expect(asked).toEqual(["/api/v1/namespaces/ours/secrets/good"]);
});

test.each(ASTRAY)("nothing is written under the name %j, and no namespace has that name", async (name) => {
  const { api, asked } = await generous();
  const metadata: any = { namespace: "ours", name };
  const calls = [
    () => api.merge({ kind: "Secret", ...metadata }, {}),
    () => api.apply("Secret", { metadata }),
    () => api.setStatus({ kind: "EtcdBackup", ...metadata }, "uid", {}),
    () => api.delete("Secret", { metadata }),
    () => api.list({ kind: "Secret", namespace: name }),
    () => api.create("Secret", { metadata: { namespace: name, name: "s" } }),
  ];
  for (const call of calls) await expect(call()).rejects.toMatchObject({ code: 404 });
  expect(asked).toEqual([]);
});

test("any name is refused, or leads to the object of exactly that name in the namespace", () => {
  const pieces = fc.constantFrom(".", "..", "/", "\\", "%", "%2e", "?", "#", " ", "\t", "\n", "x", "é");
  const leadsThere = (name: string) => {
    let path: string;
    try {
      path = pathOf({ kind: "Secret", namespace: "ours", name });
    } catch (error) {
      return void expect(error).toMatchObject({ code: 404 });
    }
    const asTheServerReadsIt = decodeURIComponent(new URL(path, "https://127.0.0.1").pathname).split("/");
    expect(asTheServerReadsIt).toEqual(["", "api", "v1", "namespaces", "ours", "secrets", name]);
  };
  fc.assert(fc.property(fc.string({ unit: pieces, maxLength: 4 }), leadsThere), { seed: 1, numRuns: 2000 });
});
