import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createAuthority, issueLeaf } from "../../../src/features/certificates/issue.js";
import { HUB, S3_ADMIN, S3_LOGIN, S3_PORTS } from "../network.js";
import { daemon, flags } from "../shell.js";

/** Starts SeaweedFS, with and without TLS, and does not wait for it. Its CA is `s3/ca.crt`. */
export async function startS3(state: string): Promise<void> {
  const folder = join(state, "s3");
  const ca = await createAuthority("s3");
  const { certificate, key } = await issueLeaf(ca, "s3", [HUB]);
  const identity = (
    { accessKeyId: accessKey, secretAccessKey: secretKey }: typeof S3_LOGIN,
    ...actions: string[]
  ): object => ({ name: accessKey, credentials: [{ accessKey, secretKey }], actions });
  const config = { identities: [identity(S3_ADMIN, "Admin"), identity(S3_LOGIN, "Read", "Write", "List")] };
  const files = { "ca.crt": ca.certificate, "tls.crt": certificate, "tls.key": key, "s3.json": JSON.stringify(config) };
  await mkdir(folder);
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
  const settings = flags({
    dir: folder,
    ip: "127.0.0.1",
    "master.telemetry": false,
    "master.volumeSizeLimitMB": 2000,
    // Each bucket takes seven volumes, and each scenario with backups has a bucket.
    "volume.max": 2000,
    "volume.minFreeSpace": 0,
    s3: true,
    "s3.ip.bind": HUB,
    "s3.port": S3_PORTS.http,
    "s3.port.https": S3_PORTS.https,
    "s3.port.iceberg": 0,
    "s3.localSocket": join(folder, "s3.sock"),
    "filer.localSocket": join(folder, "filer.sock"),
    "s3.config": join(folder, "s3.json"),
    "s3.cert.file": join(folder, "tls.crt"),
    "s3.key.file": join(folder, "tls.key"),
  });
  daemon(["weed", "server", ...settings], join(state, "log", "seaweedfs"));
}
