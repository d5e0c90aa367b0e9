import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, expect, jest, test } from "@jest/globals";
import { KubeConfig } from "@kubernetes/client-node";
import { stringify } from "yaml";
import { findLogin, type Login } from "../../src/kube/login.js";

const folder = mkdtempSync(join(tmpdir(), "quorate-login-"));
const write = (name: string, content: string) => (writeFileSync(join(folder, name), content), join(folder, name));
const base64 = (text: string) => Buffer.from(text).toString("base64");
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => void jest.restoreAllMocks());

function kubeconfig(cluster: object, user: object) {
  const config = {
    "current-context": "ours",
    contexts: [
      { name: "other", context: { cluster: "other", user: "other" } },
      { name: "ours", context: { cluster: "ours", user: "ours", namespace: "team" } },
    ],
    clusters: [
      { name: "other", cluster: { server: "https://other.test" } },
      { name: "ours", cluster: { server: "https://ours.test", ...cluster } },
    ],
    users: [
      { name: "other", user: { token: "other" } },
      { name: "ours", user },
    ],
  };
  return write("kubeconfig", stringify(config));
}

async function signed({ sign }: Pick<Login, "sign">) {
  const options: any = { headers: {} };
  await sign(options);
  const { ca, cert, key, servername, rejectUnauthorized = true, headers } = options;
  const pems = [ca, cert, key].map((pem) => pem?.toString());
  return { pems, servername, rejectUnauthorized, token: headers.Authorization };
}

const credential = JSON.stringify({ kind: "ExecCredential", status: { token: "from-a-program" } });

test.each([
  ["a token", { "certificate-authority-data": base64("CA"), "tls-server-name": "api" }, { token: "t" }, false],
  ["a CA's file, relative to the kubeconfig", { "certificate-authority": "ca.pem" }, { token: "t" }, false],
  ["a certificate", {}, { "client-certificate-data": base64("C"), "client-key-data": base64("K") }, false],
  ["no verification", { "insecure-skip-tls-verify": true }, {}, false],
  ["a program", {}, { exec: { command: "echo", args: [credential] } }, true],
  ["a certificate's files", {}, { "client-certificate": "ca.pem", "client-key": "ca.pem" }, true],
  ["a proxy", { "proxy-url": "http://proxy.test" }, { token: "t" }, true],
])("a kubeconfig with %s signs a call as the client library does", async (_, cluster, user, needsLibrary) => {
  write("ca.pem", "a CA");
  const [KUBECONFIG, library] = [kubeconfig(cluster, user), new KubeConfig()];
  library.loadFromFile(KUBECONFIG);
  jest.replaceProperty(process, "env", { ...process.env, KUBECONFIG });
  const loading = jest.spyOn(KubeConfig.prototype, "loadFromString");
  const login = await findLogin();
  expect(login).toMatchObject({ server: "https://ours.test", namespace: "team" });
  expect(await signed(login)).toEqual(await signed({ sign: (options) => library.applyToHTTPSOptions(options) }));
  expect(Boolean(login.isProxied)).toBe("proxy-url" in cluster);
  expect(loading).toHaveBeenCalledTimes(Number(needsLibrary));
});

test("in a Pod it uses the Pod's account, and takes up a renewed token", async () => {
  for (const [name, content] of Object.entries({ token: "first\n", "ca.crt": "CA", namespace: "ops" }))
    write(name, content);
  const login = await findLogin({ KUBERNETES_SERVICE_HOST: "fd96::1", KUBERNETES_SERVICE_PORT: "443" }, folder);
  expect(login).toMatchObject({ server: "https://[fd96::1]:443", namespace: "ops" });
  expect(await signed(login)).toMatchObject({ token: "Bearer first", rejectUnauthorized: true });
  write("token", "second");
  jest.spyOn(Date, "now").mockReturnValue(Date.now() + 61_000);
  expect(await signed(login)).toMatchObject({ token: "Bearer second", pems: ["CA", undefined, undefined] });
});
