import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { which } from "../shell.js";
import { COREDNS, KUBERNETES } from "../versions.js";
import { cached } from "./cache.js";
import { condaInstall, download, GO_ARCH, unpack } from "./download.js";

const PROGRAMS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl"];
const RELEASES = {
  kubernetes: "https://dl.k8s.io/release",
  coredns: "https://github.com/coredns/coredns/releases/download",
};

/** The folder that holds Kubernetes' programs and CoreDNS. */
export async function installKubernetes(): Promise<string> {
  const title = `Installing Kubernetes ${KUBERNETES} and CoreDNS ${COREDNS}`;
  const home = await cached(`kubernetes-${KUBERNETES}-${COREDNS}`, title, async (folder) => {
    const prefix = join(folder, "prefix");
    if (!which("micromamba")) return downloadKubernetes(join(prefix, "bin"));
    const packages = [`kubernetes-server=${KUBERNETES}`, `kubernetes-client=${KUBERNETES}`, `coredns=${COREDNS}`];
    await condaInstall(prefix, packages);
  });
  return join(home, "prefix", "bin");
}

export async function downloadKubernetes(folder: string, releases = RELEASES): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const program of PROGRAMS) {
    const url = `${releases.kubernetes}/v${KUBERNETES}/bin/linux/${GO_ARCH}/${program}`;
    await download(url, `${url}.sha256`, folder);
  }
  const url = `${releases.coredns}/v${COREDNS}/coredns_${COREDNS}_linux_${GO_ARCH}.tgz`;
  await unpack(await download(url, `${url}.sha256`, folder), folder);
}
