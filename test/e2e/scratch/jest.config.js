import config from "../../../jest.config.js";
export default { ...config.projects[0], displayName: "e2e", rootDir: "/tmp/team/wt/lead", testTimeout: 900000, testMatch: ["<rootDir>/test/e2e/scratch/*.test.ts"] };
