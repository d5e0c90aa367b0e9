// Bundles the three programs into dist. Unbundled, the Kubernetes client alone would take 70 MiB of memory.
import { cpSync, rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/main.ts", "src/cli/main.ts", "src/agent/main.ts"],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // V8 keeps the source of all code that it has loaded.
  minifyWhitespace: true,
  legalComments: "linked",
  // The libraries that are CommonJS use these two.
  define: { __dirname: "import.meta.dirname" },
  banner: {
    js: [
      'import { createRequire as createBundleRequire } from "node:module";',
      "const require = createBundleRequire(import.meta.url);",
    ].join("\n"),
  },
});
// etcd3 reads its protocol from ../proto, seen from the chunk that it is in.
cpSync("node_modules/etcd3/proto", "dist/proto", { recursive: true });
