/** Prints, as JSON, the names that the modules given as arguments export as constants, wherever those modules are. */
import { pathToFileURL } from "node:url";

const [names, seen] = [new Set<string>(), new Set<unknown>()];

function collect(value: unknown, key = "") {
  if (value === "Normal" || value === "Warning") names.add(`${value} event ${key}`);
  else if (typeof value === "string") names.add(`name ${value}`);
  else if (value && !seen.has(value) && (Array.isArray(value) || value.constructor === Object)) {
    seen.add(value);
    for (const [name, each] of Object.entries(value)) collect(each, name);
  }
}

for (const file of process.argv.slice(2)) collect({ ...(await import(pathToFileURL(file).href)) });
console.log(JSON.stringify([...names]));
