// The unit tests of the decisions, as one file. Each file of its own would load the source again, for every mutant.
import { readdirSync } from "node:fs";

const FEATURES = ["rollout", "maintenance", "restore", "adoption"].map((name) => `features/${name}`);

for (const folder of ["member", "plan", "cluster", "controller", ...FEATURES]) {
  const files = readdirSync(`test/${folder}`).filter(
    (name) => folder === "member" || /^(plan|scheduler|records)/.test(name),
  );
  for (const name of files) await import(`../../test/${folder}/${name}`);
}
