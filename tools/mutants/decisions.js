// The unit tests of the decisions, as one file. Each file of its own would load the source again, for every mutant.
import { readdirSync } from "node:fs";

for (const folder of ["member", "cluster", "controller", "rollout", "maintenance", "restore", "adoption"]) {
  const files = readdirSync(`test/${folder}`).filter(
    (name) => folder === "member" || /^(plan|guard|records)/.test(name),
  );
  for (const name of files) await import(`../../test/${folder}/${name}`);
}
