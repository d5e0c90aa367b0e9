/** Reads what etcd exposes only over HTTP. */
import http from "node:http";
import https from "node:https";
import { z } from "zod";
import { readAtMost } from "../api/limit.js";
import { labelValue, metricSamples, metricValue } from "../api/metrics-page.js";
import { minorVersion } from "../api/version.js";
import type { LeaderReport, MetricsSample, Timings } from "./answers.js";
import { HASH_MS, type Hash } from "./client.js";
import { hostAndPort, tlsOptions, type Credentials, type Endpoint } from "./endpoint.js";
import { EtcdError, NO_ANSWER } from "./errors.js";
import { parseTimings } from "./timings.js";

const READ_MS = 2000;
/** The metrics page is the longest reply, and has a few hundred KiB. */
const REPLY_MIB = 8;

interface Request {
  port: number;
  path: string;
  credentials?: Credentials;
  body?: string;
  ms?: number;
  agent?: http.Agent;
}

/** Never uses the global agent, so proxy variables do not apply. */
async function get(endpoint: Endpoint, request: Request): Promise<string> {
  const { port, path, credentials, body = "", ms = READ_MS, agent = false } = request;
  const url = `${credentials ? "https" : "http"}://${hostAndPort(endpoint, port)}${path}`;
  try {
    const tls = credentials && tlsOptions(credentials, endpoint.name);
    const options = {
      ...tls,
      agent,
      signal: AbortSignal.timeout(ms),
      headers: { "Content-Length": body.length },
    };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      (credentials ? https : http).request(url, options, resolve).on("error", reject).end(body);
    });
    const content = String(await readAtMost(response, REPLY_MIB, `the reply for ${path}`));
    if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}: ${content.trim().slice(0, 200)}`);
    return content;
  } catch (error) {
    throw new EtcdError(error);
  }
}

/** A member that quorate does not manage may have no metrics port. It then serves metrics on its client port. */
function readMetrics(endpoint: Endpoint, ms: number): Promise<string> {
  const { ports, credentials } = endpoint;
  const tls = ports.metrics === ports.client && { credentials };
  return get(endpoint, { port: ports.metrics, path: "/metrics", ms, ...tls });
}

/** Returns the member's database quota, in bytes. */
export async function readQuota(endpoint: Endpoint): Promise<number | undefined> {
  return metricValue(await readMetrics(endpoint, READ_MS), "etcd_server_quota_backend_bytes");
}

export async function readTimings(endpoint: Endpoint): Promise<Timings> {
  return parseTimings(await readMetrics(endpoint, READ_MS), Date.now());
}

/** Whether the client port serves the v2 API, as etcd 3.5 does with `--enable-v2`. */
export async function servesV2(endpoint: Endpoint): Promise<boolean> {
  try {
    await get(endpoint, { port: endpoint.ports.client, path: "/v2/stats/self", credentials: endpoint.credentials });
    return true;
  } catch (error) {
    if (error instanceof EtcdError && error.message.startsWith("HTTP ")) return false;
    throw error;
  }
}

/** Returns the peers that a member is connected to, and the bytes that it has received from each. */
export async function readReport(endpoint: Endpoint): Promise<Pick<LeaderReport, "active" | "receivedBytes">> {
  const metrics = await readMetrics(endpoint, READ_MS);
  const by = (label: string, name: string): Record<string, number> => {
    const samples = metricSamples(metrics, name).filter(({ value }) => value > 0);
    return Object.fromEntries(samples.map((sample) => [labelValue(sample, label), sample.value]));
  };

  return {
    active: Object.keys(by("Remote", "etcd_network_active_peers")),
    receivedBytes: by("From", "etcd_network_peer_received_bytes_total"),
  };
}

/**
 * The client port does not respond while a snapshot arrives, or after a start without quorum. The metrics port does.
 */
export async function readMetricsSample(endpoint: Endpoint): Promise<MetricsSample> {
  const metrics = await readMetrics(endpoint, READ_MS / 2);
  const gauges = ["etcd_network_snapshot_receive_inflights_total", "etcd_server_snapshot_apply_in_progress_total"];
  const isReceiving = gauges.some((name) => metricSamples(metrics, name).some(({ value }) => value > 0));
  const firstValue = (name: string): number | undefined => metricValue(metrics, name);
  const memberID = /^etcd_server_id\{server_id="([0-9a-f]+)"\}/m.exec(metrics)?.[1];
  const started = firstValue("process_start_time_seconds");
  // The heartbeats of a stream come from every peer, with or without a leader, and are counted under the ID 0.
  const fromPeers = metricSamples(metrics, "etcd_network_peer_received_bytes_total").filter(
    (sample) => labelValue(sample, "From") !== "0",
  );
  return {
    received: { bytes: fromPeers.reduce((sum, { value }) => sum + value, 0), at: Date.now() },
    process: memberID && started ? { memberID, startedAt: started * 1000 } : undefined,
    // etcd's own byte counters do not advance while a snapshot arrives.
    snapshot: isReceiving ? { receivedBytes: firstValue("process_network_receive_bytes_total") } : undefined,
    storedRevision: firstValue("etcd_debugging_mvcc_current_revision"),
  };
}

/** Keeps a connection open to each member that is polled. */
const healthAgent = new http.Agent({ keepAlive: true, timeout: 10_000 });
/**
 * Generous, because an operator that is short of CPU reads replies late, and each timeout would trigger a reconcile.
 */
const HEALTH_MS = 5000;

/** Returns why a member is unhealthy or did not respond, or undefined if it is healthy. */
export function readHealthFailure(endpoint: Endpoint): Promise<string | undefined> {
  return get(endpoint, { port: endpoint.ports.metrics, path: "/health", agent: healthAgent, ms: HEALTH_MS }).then(
    () => undefined,
    (error: EtcdError) => error.message,
  );
}

/** Whether the client port accepts a connection and then never responds. A refused connection is not a hang. */
export function hangs(endpoint: Endpoint): Promise<boolean> {
  return get(endpoint, { port: endpoint.ports.client, path: "/version", credentials: endpoint.credentials }).then(
    () => false,
    (error: EtcdError) => error.message === NO_ANSWER,
  );
}

const minor = z
  .string()
  .optional()
  .transform((version) => (version?.includes(".") ? minorVersion(version) : undefined));
const Versions = z.object({ etcdserver: minor, etcdcluster: minor, storage: minor });

/**
 * Returns the minor versions of the cluster and of the member's data files. Before 3.6, the files have the member's
 * version. This reads the peer port, so it needs a peer's credentials. The metrics page omits a cluster version that
 * came in a snapshot, and a flag can disable HTTP on the client port.
 */
export async function readVersions(
  endpoint: Endpoint,
  credentials?: Credentials,
): Promise<{ clusterMinor?: number; storageMinor?: number }> {
  const reply = await get(endpoint, { port: endpoint.ports.peer, path: "/version", credentials });
  const { etcdserver, etcdcluster, storage } = Versions.parse(JSON.parse(reply));
  return { clusterMinor: etcdcluster, storageMinor: storage ?? etcdserver };
}

const count = z.coerce.number().default(0);
const PeerHash = z.object({ header: z.object({ revision: count }), hash: count, compact_revision: count });

/** A learner refuses HashKV, but serves the same hash on its peer port. */
export async function readPeerHash(endpoint: Endpoint, revision: number, credentials?: Credentials): Promise<Hash> {
  const request = {
    port: endpoint.ports.peer,
    path: "/members/hashkv",
    body: JSON.stringify({ revision }),
    ms: HASH_MS,
  };
  const { header, hash, compact_revision } = PeerHash.parse(
    JSON.parse(await get(endpoint, { ...request, credentials })),
  );
  return { hash, revision: revision || header.revision, compactRevision: compact_revision };
}
