/**
 * The leader's side of Raft, for one follower on a data directory that etcdutl has just restored as a cluster of two.
 * The follower writes the entries that it is sent to its write-ahead log, and applies them. It cannot be elected, since
 * it gets no vote, and only a leader expires leases. So its data changes only by these entries.
 */
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { ConstantBackoff, handleAll, retry } from "cockatiel";
import protobuf from "protobufjs/light.js";
import { z } from "zod";
import { EtcdError } from "./errors.js";
import { message } from "./protobuf.js";

const MESSAGE = protobuf.Root.fromJSON({
  nested: {
    Entry: message({ term: [2, "uint64"], index: [3, "uint64"], data: [4, "bytes"] }),
    Message: message({
      type: [1, "uint32"],
      to: [2, "uint64"],
      from: [3, "uint64"],
      term: [4, "uint64"],
      logTerm: [5, "uint64"],
      index: [6, "uint64"],
      entries: [7, "Entry", "repeated"],
      commit: [8, "uint64"],
      reject: [10, "bool"],
    }),
  },
}).lookupType("Message");
const MESSAGE_TYPE = { proposal: 2, append: 3, appendResponse: 4, heartbeat: 8 };
const Received = z.object({
  type: z.number(),
  reject: z.boolean(),
  entries: z.array(z.object({ data: z.instanceof(Buffer) })),
});

/** etcdutl writes one entry for each member. */
const RESTORED_LOG = { index: 2, term: 1 };
const TERM = RESTORED_LOG.term + 1;
const HEARTBEAT_MS = 200;
const CALL_MS = 60_000;
/** etcd refuses a message without a version, but accepts any from 3.0 on. */
const VERSION_HEADER = { "X-Server-Version": "3.5.0" };
/** Raft ignores an entry that it already has, so a message can be sent again. */
const withRetries = retry(handleAll, { maxAttempts: 3, backoff: new ConstantBackoff(100) });

const Member = z.object({ id: z.string(), peerURLs: z.tuple([z.string()]) });
const Members = z.tuple([Member, Member]);

interface Cluster {
  clusterID: string;
  follower: z.infer<typeof Member>;
  leader: z.infer<typeof Member>;
}

/** Uses a new connection each time, because etcd closes an idle one after 5 s. Proxy variables do not apply. */
async function call(url: string, options: http.RequestOptions, body?: Uint8Array): Promise<[Buffer, string]> {
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    http
      .request(url, { ...options, agent: false, signal: AbortSignal.timeout(CALL_MS) }, resolve)
      .on("error", reject)
      .end(body);
  });
  const content = await buffer(response);
  if ((response.statusCode ?? 0) >= 300) throw new Error(`HTTP ${response.statusCode}: ${String(content).trim()}`);
  return [content, String(response.headers["x-etcd-cluster-id"])];
}

async function readCluster(peerURL: string): Promise<Cluster> {
  const [content, clusterID] = await call(`${peerURL}/members`, {});
  // As JSON numbers, the IDs would be rounded.
  const [first, second] = Members.parse(JSON.parse(String(content).replaceAll(/"id":(\d+)/g, '"id":"$1"')));
  return first.peerURLs[0] === peerURL
    ? { clusterID, follower: first, leader: second }
    : { clusterID, follower: second, leader: first };
}

export class RaftLeader {
  private last = RESTORED_LOG;
  /** Appends are sent in order. After one has failed, all later ones fail. */
  private sending: Promise<unknown> = Promise.resolve();
  private heartbeats?: NodeJS.Timeout;
  private readonly server = http.createServer({ requestTimeout: 0 }, (request, response) => {
    // Without its streams, a member posts each message to this path.
    if (request.url !== "/raft") return void response.writeHead(404).end();
    buffer(request)
      .then((body) => this.receive(body))
      .then(
        () => response.writeHead(204).end(),
        () => response.writeHead(400).end(),
      );
  });

  private constructor(private readonly cluster: Cluster) {}

  /** Takes the place of the other member in the cluster of the etcd at `peerURL`. */
  static async start(peerURL: string): Promise<RaftLeader> {
    const raft = new RaftLeader(await readCluster(peerURL));
    const { hostname, port } = new URL(raft.cluster.leader.peerURLs[0]);
    await once(raft.server.listen(Number(port), hostname), "listening");
    // A follower that misses heartbeats only holds back its proposals until the next one.
    const beat = (): void => void raft.send({ type: MESSAGE_TYPE.heartbeat }).catch(() => undefined);
    raft.heartbeats = setInterval(beat, HEARTBEAT_MS);
    beat();
    return raft;
  }

  /** Appends and commits the entries. Returns the index of the last one, once the follower has received them. */
  async append(data: Uint8Array[]): Promise<number> {
    const { index, term: logTerm } = this.last;
    const entries = data.map((each, i) => ({ term: TERM, index: index + i + 1, data: each }));
    const commit = index + entries.length;
    if (commit > index) this.last = { index: commit, term: TERM };
    const append = { type: MESSAGE_TYPE.append, index, logTerm, entries, commit };
    await (this.sending = this.sending.then(() => withRetries.execute(() => this.send(append))));
    return commit;
  }

  /** Throws if the follower lacks entries that it was sent, and so will never apply the last one. */
  async requireDelivery(): Promise<void> {
    await this.sending;
  }

  stop(): void {
    clearInterval(this.heartbeats);
    this.server.close().closeAllConnections();
  }

  private async send(fields: object): Promise<void> {
    const { clusterID, follower, leader } = this.cluster;
    const body = MESSAGE.encode({ ...fields, to: follower.id, from: leader.id, term: TERM }).finish();
    const request = { method: "POST", headers: { "X-Etcd-Cluster-ID": clusterID, ...VERSION_HEADER } };
    await call(`${follower.peerURLs[0]}/raft`, request, body).catch((error: unknown) => {
      throw new EtcdError(error);
    });
  }

  /** A follower serves no client until its own first proposal is committed. It also forwards its clients' writes. */
  private receive(body: Buffer): void {
    const { type, reject, entries } = Received.parse(MESSAGE.decode(body));
    if (type === MESSAGE_TYPE.proposal) this.append(entries.map(({ data }) => data)).catch(() => undefined);
    if (type !== MESSAGE_TYPE.appendResponse || !reject) return;
    this.sending = Promise.reject(new EtcdError("etcd has lost entries of its log, probably in a restart"));
    this.sending.catch(() => undefined);
  }
}
