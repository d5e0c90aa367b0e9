#!/usr/bin/env node
import { randomUUID } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { KubeConfig } from "@kubernetes/client-node";
import { pino } from "pino";
import { Controller } from "./controller/controller.js";
import { HELP, parseOptions, type Options } from "./controller/options.js";
import { KubeApi } from "./kube/api.js";
import { Election } from "./kube/election.js";
import { wordsOf } from "./kube/errors.js";
import { Transport } from "./kube/transport.js";

async function run(options: Options): Promise<void> {
  const log = pino({ level: options.logLevel, base: undefined, timestamp: pino.stdTimeFunctions.isoTime });
  const config = new KubeConfig();
  config.loadFromDefault();
  const api = new KubeApi(new Transport(config));
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stop.abort());

  const election = options.leaderElect
    ? new Election(api, {
        namespace: config.getContextObject(config.getCurrentContext())?.namespace ?? "default",
        // A Pod has one operator at a time, so a restarted container may take its Lease back at once.
        identity: `${hostname()}_${process.env.POD_UID ?? randomUUID()}`,
        onError: (error) => log.warn(`Cannot get or renew the Lease: ${wordsOf(error)}`),
      })
    : undefined;
  const isLeading = (): boolean => !stop.signal.aborted && (election?.isLeading ?? true);

  log.info({ server: config.getCurrentCluster()?.server, namespaces: options.namespaces }, "Starting");
  void new Controller(api, options, isLeading, log).start(stop.signal).then(() => log.info("Watching"));
  await (election?.run(stop.signal) ?? once(stop.signal, "abort"));
}

try {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) process.stdout.write(HELP);
  else await run(options);
  // Any step may be cut off, so there is nothing to finish first.
  process.exit(0);
} catch (error) {
  process.stderr.write(`quorate: ${wordsOf(error)}\nSee --help.\n`);
  process.exit(2);
}
