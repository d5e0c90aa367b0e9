/** CAs as other tools make them, each as the content of a Secret in cert-manager's shape. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../tools/lab/shell.js";

export type Authority = Record<"tls.crt" | "tls.key" | "ca.crt", string>;

interface Wish {
  key?: string[];
  parent?: Authority;
  extensions?: string[];
}

export const ecKey = (curve: string): string[] => ["ec", "-pkeyopt", `ec_paramgen_curve:${curve}`];

export async function opensslAuthority(
  name: string,
  { key = ["rsa:2048"], parent, extensions = [] }: Wish = {},
): Promise<Authority> {
  const cwd = mkdtempSync(join(tmpdir(), "quorate-ca-"));
  try {
    if (parent) writeFileSync(join(cwd, "parent.pem"), parent["tls.crt"] + parent["tls.key"]);
    const signing = parent ? ["-CA", "parent.pem"] : [];
    const added = extensions.flatMap((extension) => ["-addext", extension]);
    const files = ["-nodes", "-keyout", "key", "-out", "crt"];
    await run(["openssl", "req", "-x509", "-newkey", ...key, "-subj", `/CN=${name}`, ...files, ...signing, ...added], {
      cwd,
    });
    const [certificate = "", secret = ""] = ["crt", "key"].map((file) => readFileSync(join(cwd, file), "utf8"));
    return { "tls.crt": certificate, "tls.key": secret, "ca.crt": parent?.["ca.crt"] ?? certificate };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
