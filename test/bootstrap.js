// Runs `npm ci` unless node_modules already matches the lock file. Plain JavaScript, since nothing is installed yet.
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync } from "node:fs";

const [lock, stamp] = ["package-lock.json", "node_modules/.installed-lock.json"];
if (!existsSync(stamp) || !readFileSync(stamp).equals(readFileSync(lock))) {
  console.error("Installing the npm packages ...");
  const { status } = spawnSync("npm", ["ci", "--ignore-scripts", "--include=dev"], {
    stdio: "inherit",
    shell: process.platform === "win32",
  });
  if (status !== 0) process.exit(status ?? 1);
  copyFileSync(lock, stamp);
}
