import { load } from "./load.js";

await load(["outside"], ["crashes", "plugin", "installs"]);
