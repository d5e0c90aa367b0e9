/** Stands in for every member of every cluster, each at a loopback address of its own. It has members and no data. */
import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { createSecureContext, type SecureContext } from "node:tls";
import { PORTS } from "../../../src/api/names.js";
import { ETCD_DEFAULT } from "../../lab/versions.js";
import { answerCall } from "./grpc.js";

export type Trouble = "alarm" | "quorum";

interface Entry {
  ID: string;
  name: string;
  peerURLs: string[];
  isLearner: boolean;
}
interface Cluster {
  id: string;
  etcdMembers: Entry[];
  leader: string;
  term: number;
  isHung: boolean;
  /** What only etcd knows. No Pod's status tells of it. */
  trouble?: Trouble;
}
interface Process {
  cluster: Cluster;
  etcdMember: Entry;
  context: SecureContext;
}

const newID = () => randomBytes(8).readBigUInt64BE().toString();
const hex = (id: string) => BigInt(id).toString(16);

/** A real member's metrics page has about this many lines that the operator does not use. */
const OTHER_METRICS = Array.from(
  { length: 1500 },
  (_, n) => `grpc_server_handled_total{grpc_code="OK",grpc_method="Call${n}",grpc_service="etcdserverpb.KV"} 0`,
).join("\n");

/** The lines of a histogram whose samples all took a millisecond. */
function fastSamples(name: string, count: number, labels = "") {
  const bounds = [...Array.from({ length: 14 }, (_, n) => 0.001 * 2 ** n), "+Inf"];
  const own = labels && `{${labels}}`;
  return [
    ...bounds.map((bound) => `${name}_bucket{${labels && `${labels},`}le="${bound}"} ${count}`),
    `${name}_sum${own} ${count / 1000}`,
    `${name}_count${own} ${count}`,
  ];
}

export class Etcd {
  readonly clusters = new Map<string, Cluster>();
  /** The calls that were no reads. */
  writes = 0;
  /** Since when every cluster has had a client that writes ten times a second. */
  busySince?: number;
  private readonly byAddress = new Map<string, Process>();
  private readonly byHost = new Map<string, Process>();

  /** Starts a member as etcd would: it bootstraps a cluster, or finds itself in the list by its peer URL. */
  start(key: string, { ip, name, peerURL }: Record<"ip" | "name" | "peerURL", string>, files) {
    const first = { ID: newID(), name, peerURLs: [peerURL], isLearner: false };
    const bootstrapped = { id: newID(), etcdMembers: [first], leader: first.ID, term: 2, isHung: false };
    const cluster = this.clusters.get(key) ?? bootstrapped;
    this.clusters.set(key, cluster);
    const etcdMember = cluster.etcdMembers.find(({ peerURLs }) => peerURLs.includes(peerURL));
    if (!etcdMember) throw new Error(`${name} was started before it was added`);
    etcdMember.name = name;
    const context = createSecureContext({ ca: files["ca.crt"], cert: files["tls.crt"], key: files["tls.key"] });
    const process = { cluster, etcdMember, context };
    this.byAddress.set(ip, process);
    this.byHost.set(new URL(peerURL).hostname, process);
  }

  /** A hung member accepts connections and says nothing, as a frozen process does. */
  listen() {
    const awake = (process?: Process) => (process?.cluster.isHung ? undefined : process);
    const at = (socket) => awake(this.byAddress.get(socket.localAddress));
    const SNICallback = (host: string, done) => {
      const process = awake(this.byHost.get(host));
      if (process) done(null, process.context);
    };
    createSecureServer({ allowHTTP1: true, requestCert: true, SNICallback }, (request, response) => {
      const process = at(request.socket);
      if (!process) return;
      if (request.url === "/version") response.end(JSON.stringify({ etcdserver: ETCD_DEFAULT }));
      else answerCall(request, response, (method, message) => this.answer(process, method, message));
    }).listen(PORTS.client, "0.0.0.0");
    // etcd closes no idle connection.
    createServer({ keepAliveTimeout: 0 }, (request, response) => {
      const process = at(request.socket);
      if (!process) return;
      const { trouble } = process.cluster;
      if (request.url !== "/health") response.end(this.metricsOf(process));
      else response.writeHead(trouble ? 503 : 200).end(JSON.stringify({ health: String(!trouble), reason: trouble }));
    }).listen(PORTS.metrics, "0.0.0.0");
  }

  private metricsOf({ cluster, etcdMember }: Process) {
    const peers = cluster.etcdMembers.filter((other) => other !== etcdMember && other.name).map(({ ID }) => hex(ID));
    const trips = (peer: string) =>
      fastSamples("etcd_network_peer_round_trip_time_seconds", Math.ceil(process.uptime() / 5), `To="${peer}"`);
    // The lines of one metric must be adjacent.
    const lines = [
      ...fastSamples("etcd_disk_wal_fsync_duration_seconds", this.appliedIndex),
      ...peers.map((peer) => `etcd_network_active_peers{Local="${hex(etcdMember.ID)}",Remote="${peer}"} 1`),
      ...peers.map((peer) => `etcd_network_peer_received_bytes_total{From="${peer}"} ${Date.now()}`),
      ...peers.flatMap(trips),
      OTHER_METRICS,
    ];
    return `${lines.join("\n")}\n`;
  }

  private get appliedIndex() {
    return 10 + Math.floor((Date.now() - (this.busySince ?? Date.now())) / 100);
  }

  private answer({ cluster, etcdMember }: Process, method: string, message): object {
    const header = { cluster_id: cluster.id, member_id: etcdMember.ID, revision: 1, raft_term: cluster.term };
    if (etcdMember.isLearner && method !== "Status") throw new Error("etcdserver: rpc not supported for learner");
    const hasQuorum = cluster.trouble !== "quorum";
    if (!hasQuorum && message.linearizable) throw new Error("etcdserver: no leader");
    if (method === "MemberList") return { header, members: cluster.etcdMembers };
    if (method === "Hash" || method === "HashKV") return { header, hash: 1, compact_revision: -1 };
    if (method === "Status") {
      const sizes = { dbSize: 20_480, dbSizeInUse: 20_480, raftAppliedIndex: this.appliedIndex };
      const errors = cluster.trouble === "alarm" ? [`memberID:${cluster.leader} alarm:NOSPACE `] : [];
      const leader = hasQuorum ? cluster.leader : "0";
      return { header, version: ETCD_DEFAULT, leader, raftTerm: cluster.term, errors, ...sizes };
    }
    this.writes++;
    const subject = cluster.etcdMembers.find(({ ID }) => ID === message.ID);
    if (method === "MemberAdd") cluster.etcdMembers.push({ ID: newID(), name: "", ...message });
    else if (method === "MemberPromote" && subject) subject.isLearner = false;
    else throw new Error(`the stand-in does not take this ${method}`);
    return { header, members: cluster.etcdMembers };
  }
}
