import config from "../../jest.config.js";

/** The tests of the decisions. The simulator runs in a process of its own, which Stryker cannot follow. */
export default {
  ...config.projects.find(({ displayName }) => displayName === "unit"),
  rootDir: "../..",
  testMatch: ["<rootDir>/tools/mutants/decisions.js"],
};
