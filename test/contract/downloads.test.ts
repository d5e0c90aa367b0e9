/** The lab's way to its programs where there is neither Go nor micromamba, against a local stand-in for the releases. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { GO_ARCH } from "../lab/install/download.js";
import { downloadEtcd } from "../lab/install/etcd.js";
import { downloadKubernetes } from "../lab/install/kubernetes.js";
import { run } from "../lab/shell.js";
import { COREDNS, KUBERNETES } from "../lab/versions.js";

let root = "";
const files = new Map<string, Buffer | string>();
const server = createServer(({ url = "" }, response) =>
  response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
);
const base = () => `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const sha256 = (content) => createHash("sha256").update(content).digest("hex");
const folder = () => mkdtempSync(join(root, "to-"));

async function archiveOf(path: string) {
  const from = folder();
  mkdirSync(join(from, path, ".."), { recursive: true });
  writeFileSync(join(from, path), "the program");
  await run(["tar", "-czf", `${from}.tgz`, "-C", from, path]);
  return readFileSync(`${from}.tgz`);
}

async function publishEtcd(version: string, tamper = (sum: string) => sum) {
  const name = `etcd-v${version}-${process.platform === "darwin" ? `darwin-${GO_ARCH}.zip` : `linux-${GO_ARCH}.tar.gz`}`;
  const archive = await archiveOf("release/etcd");
  files.set(`/v${version}/${name}`, archive);
  files.set(
    `/v${version}/SHA256SUMS`,
    `${sha256("other")}  etcd-v${version}-windows-amd64.zip\n${tamper(sha256(archive))}  ${name}\n`,
  );
}

beforeAll(async () => {
  root = mkdtempSync(join(tmpdir(), "quorate-downloads-"));
  await once(server.listen(0, "127.0.0.1"), "listening");
});
afterAll(() => {
  server.close();
  rmSync(root, { recursive: true });
});

test("etcd comes from its release, by its line of SHA256SUMS", async () => {
  const to = folder();
  await publishEtcd("3.6.1");
  await downloadEtcd("3.6.1", to, base());
  expect([readdirSync(to), readFileSync(join(to, "etcd"), "utf8")]).toEqual([["etcd"], "the program"]);
});

test("a file with another checksum is not kept, and a missing one is named", async () => {
  const to = folder();
  await publishEtcd("3.6.2", () => sha256("something else"));
  await expect(downloadEtcd("3.6.2", to, base())).rejects.toThrow(/has SHA-256 \w+, but \w+ is published/);
  await expect(downloadEtcd("3.6.3", to, base())).rejects.toThrow(/v3.6.3\/\S+: HTTP 404/);
  expect(readdirSync(to)).toEqual([]);
});

test("Kubernetes and CoreDNS come from their releases, ready to run", async () => {
  const programs = ["kube-apiserver", "kube-controller-manager", "kube-proxy", "kube-scheduler", "kubectl", "kubelet"];
  for (const program of programs) {
    const [path, content] = [`/v${KUBERNETES}/bin/linux/${GO_ARCH}/${program}`, `#!/bin/sh\necho ${program}\n`];
    files.set(path, content).set(`${path}.sha256`, sha256(content));
  }
  const [name, archive] = [`coredns_${COREDNS}_linux_${GO_ARCH}.tgz`, await archiveOf("coredns")];
  files.set(`/v${COREDNS}/${name}`, archive).set(`/v${COREDNS}/${name}.sha256`, `${sha256(archive)}  ${name}\n`);
  const to = folder();
  await downloadKubernetes(to, { kubernetes: base(), coredns: base() });
  expect(readdirSync(to).sort()).toEqual(["coredns", ...programs]);
  expect(await run([join(to, "kubelet")])).toBe("kubelet\n");
});
