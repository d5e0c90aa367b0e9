/** etcd's gRPC methods, from the protocol files in the package etcd3. Those spell enums like `Nospace`. */
import { createRequire } from "node:module";
import protobuf from "protobufjs";

export type MethodName = `${"Auth" | "Cluster" | "KV" | "Maintenance"}/${string}`;

export interface Method {
  path: string;
  encode: (request: object) => Uint8Array;
  /** Numbers of 64 bits come as decimal text. */
  decode: (reply: Buffer) => unknown;
}

/** Longer than etcd's own timeout for a write, so that its own error reaches us. */
export const CHANGE_MS = 8000;

const PROTO = createRequire(import.meta.url).resolve("etcd3/proto/rpc.proto");
const protocol = new protobuf.Root().loadSync(PROTO, { keepCase: true });

export function methodOf(name: MethodName): Method {
  const [service = "", method = ""] = name.split("/");
  const found = protocol.lookupService(`etcdserverpb.${service}`).methods[method];
  found?.resolve();
  const [request, reply] = [found?.resolvedRequestType, found?.resolvedResponseType];
  if (!request || !reply) throw new Error(`etcd has no method ${name}`);
  return {
    path: `/etcdserverpb.${name}`,
    encode: (message) => request.encode(request.fromObject(message)).finish(),
    decode: (bytes) => reply.toObject(reply.decode(bytes), { longs: String, defaults: true }),
  };
}
