import { readdirSync } from "node:fs";
import js from "@eslint/js";
import { createTypeScriptImportResolver } from "eslint-import-resolver-typescript";
import { importX } from "eslint-plugin-import-x";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const FOLDERS = readdirSync(new URL("src", import.meta.url)).filter((name) => !name.includes("."));

/** What each folder of src may import. Every other folder is a feature. */
const LAYERS = {
  api: [],
  kube: ["api"],
  etcd: ["api"],
  cluster: ["api", "kube", "etcd"],
  member: ["api", "kube", "etcd", "cluster"],
  controller: FOLDERS.filter((folder) => folder !== "cli" && folder !== "agent"),
  cli: ["api", "kube"],
  agent: ["api", "etcd"],
};
const FOR_A_FEATURE = [...LAYERS.member, "member"];

const ONLY_THE_MACHINE = [
  { regex: "cluster/guard\\.js$", message: "Give the member machine an intent." },
  { regex: "member/writes\\.js$", allowImportNames: ["patchPart"], message: "Give the member machine an intent." },
];
const NO_IO = {
  regex: "(^|/)(kube/|etcd/(?!answers|log)|observe/|(act|observe|writes|context)\\.js$)",
  message: "A decision is pure.",
};

const layers = FOLDERS.flatMap((folder) => {
  const allowed = LAYERS[folder] ?? FOR_A_FEATURE;
  const others = FOLDERS.filter((other) => other !== folder && !allowed.includes(other));
  const arrows = {
    regex: `^(\\.\\./)+(${others.join("|")})/`,
    message: `${folder} may import: ${allowed.join(", ")}.`,
  };
  const patterns = folder === "member" ? [arrows] : [arrows, ...ONLY_THE_MACHINE];
  const restrict = (files, more) => ({
    files,
    rules: { "no-restricted-imports": ["error", { patterns: [...patterns, ...more] }] },
  });
  const decisions = folder === "cli" ? [] : [restrict([`src/${folder}/{plan,status,machine,guard}.ts`], [NO_IO])];
  return [restrict([`src/${folder}/**`], []), ...decisions];
});

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: { console: "readonly", process: "readonly", URL: "readonly" } } },
  {
    files: ["**/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ["src/**/*.ts"],
    plugins: { "import-x": importX },
    settings: {
      "import-x/extensions": [".ts"],
      "import-x/resolver-next": [createTypeScriptImportResolver()],
    },
    rules: {
      "import-x/no-cycle": ["error", { ignoreExternal: true }],
      "import-x/newline-after-import": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: "VariableDeclarator[id.type=ArrayPattern] > ArrayExpression",
          message: "Declare one thing a line.",
        },
      ],
      complexity: ["error", { max: 14, variant: "modified" }],
      "max-depth": ["error", 3],
      "max-params": ["error", 4],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/switch-exhaustiveness-check": "error",
    },
  },
  {
    // Tests need no types, and read Kubernetes' JSON as it comes.
    files: [
      "**/*.test.ts",
      "test/{given,rows}.ts",
      "test/agent/given.ts",
      "test/{contract,e2e}/**/*.ts",
      "tools/bench/**/*.ts",
    ],
    extends: [ts.configs.disableTypeChecked],
    rules: { "@typescript-eslint/no-floating-promises": "error", "@typescript-eslint/no-explicit-any": "off" },
    languageOptions: { parserOptions: { projectService: true } },
  },
  layers,
);
