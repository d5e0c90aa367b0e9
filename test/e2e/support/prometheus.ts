import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { installTools } from "../../../tools/lab/install/tools.js";
import { labSettings } from "../../../tools/lab/settings.js";
import { daemon, flags } from "../../../tools/lab/shell.js";
import type { Scenario } from "./scenario.js";

const ADDRESS = "127.0.0.1:9090";
const POD = "__meta_kubernetes_pod";

/** What Prometheus' operator makes of the fields that our PodMonitors have. */
function jobOf({ metadata, spec: { selector, podMetricsEndpoints } }) {
  const [{ port, honorLabels, relabelings = [] }] = podMetricsEndpoints;
  const keep = (label: string, regex: unknown) => ({ action: "keep", source_labels: [label], regex });
  const copy = (from: string[], to: string) => ({ source_labels: from, target_label: to });
  return {
    job_name: `${metadata.namespace}/${metadata.name}`,
    honor_labels: honorLabels ?? false,
    kubernetes_sd_configs: [
      { role: "pod", kubeconfig_file: process.env.KUBECONFIG, namespaces: { names: [metadata.namespace] } },
    ],
    relabel_configs: [
      ...Object.entries(selector.matchLabels).map(([key, value]) =>
        keep(`${POD}_label_${key.replaceAll(/\W/g, "_")}`, value),
      ),
      keep(`${POD}_container_port_name`, port),
      copy(["__meta_kubernetes_namespace"], "namespace"),
      ...relabelings.map(({ sourceLabels, targetLabel }) => copy(sourceLabels, targetLabel)),
    ],
  };
}

/** A real Prometheus that scrapes by these PodMonitors. It gives a way to query it. */
export async function startPrometheus(s: Scenario, monitors: any[]) {
  const files = join(labSettings().state, "log", "prometheus");
  await writeFile(
    `${files}.json`,
    JSON.stringify({ global: { scrape_interval: "3s" }, scrape_configs: monitors.map(jobOf) }),
  );
  const settings = flags({
    "config.file": `${files}.json`,
    "storage.tsdb.path": join(labSettings().state, "tsdb"),
    "web.listen-address": ADDRESS,
  });
  const server = daemon([join(await installTools(), "prometheus"), ...settings], files);
  s.finally(() => server.kill("SIGKILL"));
  return async (query: string): Promise<{ metric: Record<string, string>; value: [number, string] }[]> => {
    const reply: any = await (await fetch(`http://${ADDRESS}/api/v1/query?${new URLSearchParams({ query })}`)).json();
    return reply.data.result;
  };
}
