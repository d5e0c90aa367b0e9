import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHTTPServer } from "node:http";
import { createSecureServer } from "node:http2";
import { createServer } from "node:https";
import { connect, isIPv6 } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import tls from "node:tls";
import { afterAll, afterEach, expect, jest, test } from "@jest/globals";
import { S3Store } from "../../src/agent/stores/s3.js";
import { Channel } from "../../src/etcd/channel.js";
import { readVersions } from "../../src/etcd/http.js";
import { servedCertificate } from "../../src/etcd/shown.js";
import { findLogin } from "../../src/kube/login.js";
import { Transport } from "../../src/kube/transport.js";
import { ecKey, opensslAuthority, type Authority } from "../authorities.js";
import { endings, listen } from "../loopback.js";

const folder = mkdtempSync(join(tmpdir(), "quorate-connecting-"));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => void jest.restoreAllMocks());

function write(name: string, content: string | object) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o700 });
  return path;
}

const issue = (name: string, parent?: Authority, names?: string) =>
  opensslAuthority(name, { key: ecKey("P-256"), parent, extensions: names ? [`subjectAltName=${names}`] : [] });
const root = await issue("root");
const [intermediate, sibling] = [await issue("intermediate", root), await issue("sibling", root)];
const NAMES = "IP:127.0.0.1,IP:::1,DNS:member.test";
const [ofRoot, ofIntermediate] = [await issue("api", root, NAMES), await issue("api", intermediate, NAMES)];
const keysOf = (leaf: Authority) => ({ cert: leaf["tls.crt"], key: leaf["tls.key"] });

/** A server that answers with the credentials that it was sent. */
const echo = (request, response) => response.end(request.headers.authorization ?? "nobody");
async function serve(leaf: Authority, host = "127.0.0.1") {
  const port = await listen(createServer(keysOf(leaf), echo), host);
  return { host, port, server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}` };
}

const configOf = (cluster: object, user: object, name = "a") => ({
  "current-context": name,
  contexts: [{ name, context: { cluster: name, user: name, namespace: name } }],
  clusters: [{ name, cluster }],
  users: [{ name, user }],
});

async function ask(env: Record<string, string>) {
  jest.replaceProperty(process, "env", { PATH: process.env.PATH, ...env });
  return new Transport(findLogin(folder)).read({ method: "GET", path: "/version" });
}

function askAsPod({ host, port }, ca: Authority, more = {}) {
  for (const [name, content] of Object.entries({ token: "t", namespace: "ops", "ca.crt": ca["tls.crt"] }))
    write(`var/run/secrets/kubernetes.io/serviceaccount/${name}`, content);
  return ask({ KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: String(port), ...more });
}

const trusting = (server: string, ca: Authority) => ({ server, "certificate-authority-data": btoa(ca["tls.crt"]) });
const askWith = (cluster: object, user: object) => ask({ KUBECONFIG: write("config", configOf(cluster, user)) });
const CREDENTIAL = JSON.stringify({ kind: "ExecCredential", status: { token: "t" } });

async function proxyTo({ host, port }) {
  const proxy = createHTTPServer().on("connect", (_, socket) => {
    const onward = connect(port, host).on("error", () => socket.destroy());
    socket.on("error", () => onward.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  return { "proxy-url": `http://127.0.0.1:${await listen(proxy)}` };
}

const WAYS: [string, (at: Awaited<ReturnType<typeof serve>>, ca: Authority) => Promise<string>][] = [
  ["a Pod's account", askAsPod],
  ["a token", (at, ca) => askWith(trusting(at.server, ca), { token: "t" })],
  ["a program", (at, ca) => askWith(trusting(at.server, ca), { exec: { command: "echo", args: [CREDENTIAL] } })],
  ["a proxy", async (at, ca) => askWith({ ...trusting(at.server, ca), ...(await proxyTo(at)) }, { token: "t" })],
];

/** Gives any Node.js the fault of 22.23.1, so that these tests mean the same on each. */
function mistakeIPv6ForNames() {
  const check = tls.checkServerIdentity;
  jest
    .spyOn(tls, "checkServerIdentity")
    .mockImplementation((host, certificate) => check(isIPv6(host) ? "no-name.test" : host, certificate));
}

test.each(WAYS)("with %s, a cluster CA may be an intermediate, and its sibling is not trusted", async (_, way) => {
  const at = await serve(ofIntermediate);
  expect(await way(at, intermediate)).toBe("Bearer t");
  await expect(way(at, sibling)).rejects.toThrow(/certificate/);
});

test.each(WAYS)("with %s, the API server may have an IPv6 address, which its certificate must name", async (_, way) => {
  mistakeIPv6ForNames();
  expect(await way(await serve(ofRoot, "::1"), root)).toBe("Bearer t");
  await expect(way(await serve(await issue("api", root, "IP:::2"), "::1"), root)).rejects.toThrow(/certificate/);
});

test("a member may have an IPv6 address", async () => {
  mistakeIPv6ForNames();
  const server = createSecureServer({ ...keysOf(ofRoot), allowHTTP1: true }, (request, response) => {
    if (request.url === "/version") return void response.end('{"etcdcluster":"3.6.0"}');
    response.setHeader("content-type", "application/grpc");
    response.addTrailers({ "grpc-status": "0" });
    response.end(Buffer.alloc(5));
  });
  const port = await listen(server, "::1");
  const credentials = { ca: root["tls.crt"], certificate: ofRoot["tls.crt"], key: ofRoot["tls.key"] };
  const member = { ip: "::1", name: "member.test", ports: { client: port, peer: port, metrics: port }, credentials };
  const channel = new Channel(member);
  endings.unshift(() => channel.close());
  expect(await channel.call("Maintenance/Status", {}, 20_000)).toMatchObject({ errors: [] });
  expect(await readVersions(member, credentials)).toMatchObject({ clusterMinor: 6 });
  expect(await servedCertificate(member, port)).toBe(ofRoot["tls.crt"]);
});

test("the CA of an S3 store may be an intermediate", async () => {
  const env = { AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "b", AWS_EC2_METADATA_DISABLED: "true" };
  jest.replaceProperty(process, "env", env);
  const s3 = {
    bucket: "b",
    region: "r",
    endpoint: (await serve(ofIntermediate)).server,
    forcePathStyle: true,
    prefix: "",
  };
  await expect(new S3Store(s3, intermediate["tls.crt"]).delete("key")).resolves.toBeUndefined();
  await expect(new S3Store(s3, sibling["tls.crt"]).delete("key")).rejects.toThrow(/certificate/);
});

const askFiles = (...files: string[]) => ask({ KUBECONFIG: files.join(delimiter) });

test("of several kubeconfigs, the first with a current context decides, and the first with a name gives it", async () => {
  const cluster = trusting((await serve(ofRoot)).server, root);
  const [a, b] = ["a", "b"].map((name) => write(name, configOf(cluster, { token: name }, name))) as [string, string];
  const namesake = write("namesake", configOf({ ...cluster, "tls-server-name": "wrong.test" }, { token: "other" }));
  const blank = write("blank", { "current-context": "", clusters: null, contexts: null, users: null });
  expect([await askFiles(a, b), await askFiles(b, a)]).toEqual(["Bearer a", "Bearer b"]);
  expect(await askFiles(a, a, namesake)).toBe("Bearer a");
  expect(await askFiles(join(folder, "missing"), "", write("empty", ""), blank, b, a)).toBe("Bearer b");
  expect(await askFiles(write("choice", { "current-context": "b" }), a, b)).toBe("Bearer b");
});

test.each([
  ["token's file", { tokenFile: "token", token: "outranked" }],
  ["program", { exec: { command: "./login" } }],
])("a CA and a %s are found beside the kubeconfig that names them", async (_, user) => {
  const { clusters, users, ...rest } = configOf(
    { server: (await serve(ofRoot)).server, "certificate-authority": "ca" },
    user,
  );
  write("clusters/ca", root["tls.crt"]);
  write("users/token", "t\n");
  write("users/login", `#!/bin/sh\necho '${CREDENTIAL}'\n`);
  const files = [write("rest", rest), write("clusters/config", { clusters }), write("users/config", { users })];
  expect(await askFiles(...files)).toBe("Bearer t");
});

test("a server without TLS is reached, and is sent no token", async () => {
  const server = `http://127.0.0.1:${await listen(createHTTPServer(echo))}`;
  expect(await askWith({ server }, { token: "t" })).toBe("nobody");
});

test("a Pod's account stands in for a missing kubeconfig, but never for one that is wrong", async () => {
  const at = await serve(ofRoot);
  expect(await askAsPod(at, root, { KUBECONFIG: join(folder, "missing") })).toBe("Bearer t");
  const [lost, broken] = [write("lost", { "current-context": "gone" }), write("broken", "token: secret\n  a: [")];
  await expect(askAsPod(at, root, { KUBECONFIG: lost })).rejects.toThrow("current context gone does not exist");
  await expect(askAsPod(at, root, { KUBECONFIG: broken })).rejects.toThrow(
    /^The kubeconfig \S+ cannot be read(?!.*secret)/s,
  );
});

test("a Pod has its account's namespace, and takes up a renewed token", async () => {
  expect(await askAsPod(await serve(ofRoot), root)).toBe("Bearer t");
  const login = findLogin(folder);
  const read = () => new Transport(login).read({ method: "GET", path: "/version" });
  expect([login.namespace, await read()]).toEqual(["ops", "Bearer t"]);
  write("var/run/secrets/kubernetes.io/serviceaccount/token", "renewed");
  const [RealDate, later] = [Date, Date.now() + 61_000];
  jest.spyOn(globalThis, "Date").mockImplementation(() => new RealDate(later));
  Date.now = RealDate.now;
  expect(await read()).toBe("Bearer renewed");
});
