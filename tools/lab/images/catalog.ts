import { createHash } from "node:crypto";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { cached } from "../install/cache.js";
import { installEtcd, installEtcdutl } from "../install/etcd.js";
import { run } from "../shell.js";
import { ETCD_ALL, ETCD_DEFAULT, KUBERNETES } from "../versions.js";
import { writeLayout, type Image, type Layer } from "./layout.js";
import { installKubernetes } from "../install/tools.js";

export const PAUSE_IMAGE = "quorate.test/pause:1";
const ETCD = "/usr/local/bin/etcd";

export function shellLayer(busybox: string): Layer {
  const links = ["sh", "sleep", "env"].map((name) => [`/bin/${name}`, { link: "busybox" }] as const);
  return { "/bin/busybox": { copy: busybox }, ...Object.fromEntries(links) };
}

/** What every node has from the start, and what only the lab's registry has. */
async function catalog(busybox: string): Promise<{ preloaded: Image[]; served: Image[] }> {
  const home = await installEtcd(ETCD_DEFAULT);
  const shell = shellLayer(busybox);
  const tools: Layer = { "/usr/local/bin/etcdctl": { copy: join(home, "etcdctl") } };
  const preloaded: Image[] = [{ name: PAUSE_IMAGE, layers: [shell], command: ["sleep", "2147483647"] }];
  for (const version of ETCD_ALL) {
    const server: Layer = {
      [ETCD]: { copy: join(await installEtcd(version), "etcd") },
      "/usr/local/bin/etcdutl": { copy: await installEtcdutl(version) },
    };
    preloaded.push({ name: `gcr.io/etcd-development/etcd:v${version}`, layers: [tools, server], command: [ETCD] });
  }
  const real: Layer = { "/etcd": { copy: join(home, "etcd") } };
  const crashing: Layer = { [ETCD]: { script: '#!/bin/sh\n/etcd "$@" &\nsleep 20\necho "panic: worn out"\nexit 2\n' } };
  // conda-forge's build needs no library, but it does need the loader.
  const loader = /\/\S*\/ld-linux\S+/.exec(await run(["ldd", process.execPath]))?.[0] ?? "";
  const apiServer: Layer = {
    [loader]: { copy: loader },
    "/usr/local/bin/kube-apiserver": { copy: join(await installKubernetes(), "kube-apiserver") },
  };
  const served: Image[] = [
    { name: `private:v${ETCD_DEFAULT}`, layers: [real, { [ETCD]: { link: "/etcd" } }], command: [ETCD] },
    { name: `api-server:v${KUBERNETES}`, layers: [apiServer], command: [] },
    { name: `crashing:v${ETCD_DEFAULT}`, layers: [real, shell, crashing], command: [ETCD] },
  ];
  return { preloaded, served };
}

export async function installImages(busybox: string): Promise<{ archive: string; served: string }> {
  const images = await catalog(busybox);
  const recipe = JSON.stringify(images) + (await readFile(new URL("layout.ts", import.meta.url), "utf8"));
  const name = `images-${createHash("sha256").update(recipe).digest("hex").slice(0, 12)}`;
  const home = await cached(name, "Packing the etcd images", async (folder) => {
    await writeLayout(join(folder, "served"), images.served);
    await writeLayout(join(folder, "preloaded"), images.preloaded);
    await run(["tar", "-cf", "../preloaded.tar", "oci-layout", "index.json", "blobs"], {
      cwd: join(folder, "preloaded"),
    });
    await rm(join(folder, "preloaded"), { recursive: true });
  });
  return { archive: join(home, "preloaded.tar"), served: join(home, "served") };
}
