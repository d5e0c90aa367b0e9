import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { hostname } from "node:os";
import { setFlagsFromString } from "node:v8";
import { pino } from "pino";
import { KubeApi, listMiBWithin } from "../kube/api.js";
import { Election } from "../kube/election.js";
import { errorMessage } from "../kube/errors.js";
import { findLogin } from "../kube/login.js";
import { Transport } from "../kube/transport.js";
import { Controller } from "./controller.js";
import type { Options } from "./options.js";
import { serve } from "./server.js";

/** Wires the operator up, and runs it until the signal. */
export async function run(options: Options, stop: AbortSignal): Promise<void> {
  if (stop.aborted) return;
  // By default V8 lets the heap grow to four times the live data before it collects, and keeps pages that are half empty.
  setFlagsFromString("--heap-growing-percent=70");
  setFlagsFromString("--optimize-for-size");
  const log = pino({ level: options.logLevel, base: undefined, timestamp: pino.stdTimeFunctions.isoTime });
  const login = findLogin();
  const api = new KubeApi(new Transport(login), listMiBWithin(process.constrainedMemory()));
  const ownNamespace = login.namespace;

  const election = options.leaderElect
    ? new Election(api, {
        namespace: ownNamespace,
        name: options.leaseName,
        // A Pod has one operator at a time, so a restarted container may take its Lease back at once.
        identity: `${hostname()}_${process.env.POD_UID ?? randomUUID()}`,
        onError: (error) => log.warn(`Cannot get or renew the Lease: ${errorMessage(error)}`),
      })
    : undefined;
  const isLeading = (): boolean => !stop.aborted && (!election || election.term !== undefined);

  log.info({ server: login.server, namespaces: options.namespaces }, "Starting");
  api.mayWrite = isLeading;
  const controller = new Controller(api, { ...options, ownNamespace }, { election, isLeading }, log);
  if (options.httpPort) {
    controller.metrics.watchProcess();
    await serve(options.httpPort, controller.metrics.registry, {
      "/healthz": () => controller.livenessProblem(),
      "/readyz": () =>
        controller.readinessProblem() ?? (election?.hasRecentRead === false ? "it cannot read the Lease" : undefined),
    });
  }
  void controller.start(stop).then(() => log.info("Watching"));
  await (election?.run(stop) ?? (stop.aborted || once(stop, "abort")));
}
