import { load } from "./load.js";

await load(
  [".", "portable"],
  ["backups", "rollouts", "applications", "security", "lifecycle", "canary", "maintenance"],
);
