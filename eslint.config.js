import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

/** What each folder of src may import. The arrows go one way, and plan and status reach no I/O. */
const LAYERS = {
  api: [],
  model: ["api"],
  plan: ["api", "model"],
  status: ["api", "model", "plan"],
  resources: ["api", "model"],
  pki: [],
  kube: ["api"],
  etcd: ["api", "model"],
  observe: ["api", "model", "resources", "pki", "kube", "etcd"],
  act: ["api", "model", "resources", "pki", "kube", "etcd", "observe"],
  backup: ["api", "model", "plan", "status", "resources", "kube", "observe", "act"],
  cli: ["api", "kube"],
  agent: ["api", "model", "etcd"],
};

const layers = Object.entries(LAYERS).map(([folder, allowed]) => ({
  files: [`src/${folder}/**`],
  rules: {
    "no-restricted-imports": [
      "error",
      {
        patterns: [
          { regex: `^\\.\\./(?!(${allowed.join("|")})/)`, message: `${folder} may import: ${allowed.join(", ")}` },
        ],
      },
    ],
  },
}));

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: { console: "readonly", process: "readonly" } } },
  {
    files: ["**/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ["src/**/*.ts"],
    rules: {
      complexity: ["error", { max: 14, variant: "modified" }],
      "max-depth": ["error", 3],
      "max-params": ["error", 4],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/switch-exhaustiveness-check": "error",
    },
  },
  {
    // Tests need no types, and read Kubernetes' JSON as it comes.
    files: ["test/{unit,contract,e2e,bench}/**/*.ts"],
    extends: [ts.configs.disableTypeChecked],
    rules: { "@typescript-eslint/no-floating-promises": "error", "@typescript-eslint/no-explicit-any": "off" },
    languageOptions: { parserOptions: { projectService: true } },
  },
  layers,
);
