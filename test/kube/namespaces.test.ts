import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { Details } from "../../src/cluster/observe/details.js";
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
  await details.pullSecretsDigest({ namespace: "ours", spec } as any);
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

test("any name is refused, or leads to the object of exactly that name in the namespace", async () => {
  const { api, asked } = await generous();
  const pieces = fc.constantFrom(".", "..", "/", "\\", "%", "%2e", "?", "#", " ", "\t", "\n", "x", "é");
  const leadsThere = async (name: string) => {
    const isFound = (await api.get({ kind: "Secret", namespace: "ours", name })) !== undefined;
    const asTheServerReadsIt = asked.splice(0).map((path) => decodeURIComponent(path).split("/"));
    expect(asTheServerReadsIt).toEqual(isFound ? [["", "api", "v1", "namespaces", "ours", "secrets", name]] : []);
  };
  await fc.assert(fc.asyncProperty(fc.string({ unit: pieces, maxLength: 4 }), leadsThere), { seed: 1, numRuns: 500 });
});
