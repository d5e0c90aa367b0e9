/**
 * The folder that the containers of a backup or restore share, and the temporary etcd (the copy) that runs on a
 * snapshot there.
 */
import { generateKeyPairSync } from "node:crypto";
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { z } from "zod";
import { COPY_HOST, copyURL, WORK_FILES } from "../api/agent-task.js";
import { PORTS } from "../api/names.js";
import { MemberClient } from "../etcd/client.js";
import type { Endpoint } from "../etcd/endpoint.js";
import { RaftLeader } from "../etcd/raft.js";
import { errorAt, isPermanent } from "./errors.js";

/** A large database takes minutes to load. If etcd exits instead, the operator notices. */
const START_MS = 1_800_000;
const POLL_MS = 100;
const STATUS_MS = 15_000;
const NOTES = "notes.json";

async function onceStarted<T>(attempt: () => Promise<T>): Promise<T> {
  for (const end = Date.now() + START_MS; ; await pause(POLL_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (isPermanent(error) || Date.now() > end) throw errorAt("etcd does not serve the restored data", error);
    }
  }
}

export class Work {
  readonly snapshot: string;
  /** Copies of the segments to replay, each under its key in the store. */
  readonly segments: string;

  constructor(
    readonly folder: string,
    private readonly ports: Endpoint["ports"] = PORTS,
  ) {
    this.snapshot = join(folder, WORK_FILES.snapshot);
    this.segments = join(folder, "segments");
  }

  async clear(): Promise<void> {
    for (const name of await readdir(this.folder))
      if (name !== "lost+found") await rm(join(this.folder, name), { recursive: true, force: true, maxRetries: 3 });
  }

  /** The copy verifies tokens with this key, so the agent is root there whatever users the snapshot has. */
  async makeTokenKey(): Promise<void> {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    await writeFile(join(this.folder, WORK_FILES.tokenKey), privateKey.export({ type: "pkcs8", format: "pem" }));
  }

  /** Saves a value for a later container. */
  writeNotes(value: object): Promise<void> {
    return writeFile(join(this.folder, NOTES), JSON.stringify(value));
  }

  async readNotes<T>(shape: z.ZodType<T>): Promise<T> {
    return shape.parse(JSON.parse(await readFile(join(this.folder, NOTES), "utf8")));
  }

  /** Returns a client for the copy, once that serves reads. */
  copy(): Promise<MemberClient> {
    return this.connect((client) => client.keyspace.header());
  }

  /** Becomes the Raft leader of a copy that was started as a follower, and returns once that copy serves clients. */
  async leadCopy(): Promise<{ raft: RaftLeader; copy: MemberClient }> {
    const raft = await onceStarted(() => RaftLeader.start(copyURL(this.ports.peer)));
    try {
      return { raft, copy: await this.connect((client) => client.status(STATUS_MS)) };
    } catch (error) {
      raft.stop();
      throw error;
    }
  }

  private async connect(probe: (client: MemberClient) => Promise<unknown>): Promise<MemberClient> {
    const tokenKey = await readFile(join(this.folder, WORK_FILES.tokenKey), "utf8");
    const client = new MemberClient({ ip: COPY_HOST, name: "the copy", ports: this.ports, tokenKey });
    await onceStarted(() =>
      probe(client).catch((error: unknown) => {
        // A new connection avoids gRPC's growing reconnect back-off.
        client.close();
        throw error;
      }),
    );
    return client;
  }
}
