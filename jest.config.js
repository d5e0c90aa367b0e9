const project = (displayName, pattern) => ({
  displayName,
  testMatch: [`<rootDir>/test/${pattern}.test.ts`],
  extensionsToTreatAsEsm: [".ts"],
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  transform: {
    "\\.ts$": [
      "ts-jest",
      { useESM: true, tsconfig: { isolatedModules: true, esModuleInterop: true, module: "ESNext", target: "ES2023" } },
    ],
  },
});

export default {
  testTimeout: 1_500_000,
  projects: [
    project("unit", "unit/*"),
    project("sim", "sim/*"),
    project("contract", "contract/*"),
    // These need nothing but kubectl, so they run on any cluster.
    project("portable", "e2e/portable/*"),
    project("scenarios", "e2e/pools/scenarios"),
    // This installs the released operator and then today's, so it has the lab to itself.
    project("upgrade", "e2e/upgrade/*"),
    // These kill or drain nodes, so they have the lab to themselves.
    project("alone", "e2e/alone/*"),
    // Each of these runs an operator of its own, on a lab with IPv6 and another cluster domain.
    project("outside", "e2e/pools/outside"),
    // This needs that second lab to be without CRDs.
    project("first", "e2e/first/*"),
    // The kubelets take a minute to get over this one.
    project("last", "e2e/last/*"),
    project("chaos", "e2e/chaos/*"),
    project("bench", "bench/*"),
    // This needs an API server without nodes.
    project("fleet", "bench/no-nodes/*"),
    project("soak", "e2e/soak/*"),
    // This starts a lab of its own.
    project("lab", "lab/*"),
  ],
};
