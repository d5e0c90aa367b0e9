import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";

const Settings = z.object({
  /** Everything that a lab writes is below this folder. */
  state: z.string(),
  cni: z.string(),
  archives: z.array(z.string()),
  servedImages: z.string(),
});
export type Settings = z.infer<typeof Settings>;

/** The settings of the lab that this process runs in. */
export function labSettings(): Settings {
  const state = process.env.QUORATE_LAB;
  if (!state) throw new Error('This must run inside the lab: use "npm test", or "npm run lab -- run COMMAND".');
  return Settings.parse(JSON.parse(readFileSync(join(state, "settings.json"), "utf8")));
}
