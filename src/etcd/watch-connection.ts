/**
 * gRPC calls whose replies are read while they arrive. One reply to a watch can have a thousand revisions of any size,
 * and grpc-js would keep all of it in memory twice before it delivered any.
 */
import { connect, type ClientHttp2Session, type IncomingHttpHeaders } from "node:http2";
import { unescape } from "node:querystring";
import protobuf from "protobufjs/light.js";
import { z } from "zod";
import { overLimit } from "../api/limit.js";
import { CHANGE_MS, Login } from "./channel.js";
import type { MethodName } from "./connection.js";
import { tlsOptions, hostAndPort, type Endpoint } from "./endpoint.js";
import { EtcdError } from "./errors.js";
import { message } from "./protobuf.js";
import { rootToken, signRootToken } from "./token.js";

/** How much etcd may send ahead. etcd serves a watch that has blocked it from its database, which is far slower. */
const WINDOW_BYTES = 8 * 2 ** 20;
/** A message begins with a flag and its length. */
const PREFIX_BYTES = 5;
/** A field's tag and the number after it have at most this size. */
const FIELD_HEAD_BYTES = 15;
const LENGTH_DELIMITED = 2;

const LOGIN = protobuf.Root.fromJSON({
  nested: {
    Request: message({ name: [1, "string"], password: [2, "string"] }),
    Reply: message({ token: [2, "string"] }),
    Status: message({ revision: [3, "uint32"] }),
  },
});
const AuthStatus = z.object({ revision: z.number() });

/** Follows the last field of each reply. */
export const END_OF_REPLY = Buffer.of();

function fieldLength(reader: protobuf.Reader): number {
  const start = reader.pos;
  const type = reader.uint32() & 7;
  return type === LENGTH_DELIMITED ? reader.uint32() + reader.pos - start : reader.skipType(type).pos - start;
}

/** Cuts the bytes of a call's replies into their encoded protobuf fields. */
export class FieldSplitter {
  private pending: Buffer[] = [];
  /** How many more bytes the next field needs. */
  private missing = 0;
  private leftInReply = 0;

  constructor(private readonly fieldMiB: number) {}

  /** Copies only the fields that span chunks. */
  split(chunk: Buffer): Buffer[] {
    const fields: Buffer[] = [];
    for (let at = 0; at < chunk.length;) {
      const part = chunk.subarray(at, this.pending.length > 0 ? at + this.missing : undefined);
      at += part.length;
      this.missing -= part.length;
      if (this.pending.push(part) === 1) this.takeFields(part, fields);
      else if (this.missing === 0) this.takeFields(Buffer.concat(this.pending), fields);
    }
    return fields;
  }

  private takeFields(data: Buffer, fields: Buffer[]): void {
    const reader = protobuf.Reader.create(data);
    for (let at = 0; ; at = reader.pos) {
      const length = this.nextLength(reader);
      reader.pos = at + length;
      if (reader.pos > data.length) {
        this.pending = at < data.length ? [data.subarray(at)] : [];
        this.missing = reader.pos - data.length;
        return;
      }
      if (this.leftInReply > 0) fields.push(data.subarray(at, reader.pos));
      this.leftInReply = this.leftInReply > 0 ? this.leftInReply - length : data.readUInt32BE(at + 1);
      if (this.leftInReply < 0) throw new Error("the reply is not a protobuf message");
      if (this.leftInReply === 0) fields.push(END_OF_REPLY);
    }
  }

  /** Returns the length of the next prefix or field, or else how many bytes it takes to know that length. */
  private nextLength(reader: protobuf.Reader): number {
    if (this.leftInReply === 0) return PREFIX_BYTES;
    const head = Math.min(this.leftInReply, FIELD_HEAD_BYTES);
    const length = reader.pos + head > reader.len ? head : fieldLength(reader);
    if (length > this.fieldMiB * 2 ** 20) throw new Error(overLimit("a field of the reply", this.fieldMiB));
    return length;
  }
}

function withPrefix(message: Uint8Array): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

function requireSuccess(headers: IncomingHttpHeaders): void {
  const { ":status": status = "200", "grpc-status": code, "grpc-message": message } = headers;
  if (code === "0") return;
  if (message) throw new Error(unescape(String(message)));
  throw new Error(String(status) === "200" ? "the connection was lost" : `HTTP ${String(status)}`);
}

/** Never reconnects, so all of its calls reach one member, even through a Service. Every failure is an `EtcdError`. */
export class WatchConnection {
  private readonly session: ClientHttp2Session;
  private loginToken?: string;

  constructor(private readonly endpoint: Endpoint) {
    const { credentials, ports, serverName = endpoint.name } = endpoint;
    const tls = credentials && tlsOptions(credentials, serverName);
    const url = `${credentials ? "https" : "http"}://${hostAndPort(endpoint, ports.client)}`;
    this.session = connect(url, { ...tls, settings: { initialWindowSize: WINDOW_BYTES } }, (session) => {
      if (!session.destroyed) session.setLocalWindowSize(2 * WINDOW_BYTES);
    });
    // The calls get the error too.
    this.session.on("error", () => undefined);
  }

  /** Yields the fields of the replies, as many at a time as have arrived. */
  async *call(method: MethodName, request: Uint8Array, signal: AbortSignal): AsyncGenerator<Buffer[]> {
    const { tokenKey, replyMiB = 4 } = this.endpoint;
    try {
      const token = this.loginToken ?? (tokenKey && (await rootToken(tokenKey)));
      const login = token ? { token } : {};
      const head = { ":method": "POST", ":path": `/etcdserverpb.${method}`, "content-type": "application/grpc" };
      const stream = this.session.request({ ...head, te: "trailers", ...login }, { signal });
      // A cancelled stream first ends, and reports its error when nobody reads it any more.
      stream.on("error", () => undefined);
      const headers: IncomingHttpHeaders = {};
      for (const event of ["response", "trailers"]) stream.on(event, (more) => void Object.assign(headers, more));
      // A watch lasts for as long as more requests may follow.
      if (method === "Watch/Watch") stream.write(withPrefix(request));
      else stream.end(withPrefix(request));
      const splitter = new FieldSplitter(replyMiB);
      for await (const chunk of stream as AsyncIterable<Buffer>)
        if (String(headers[":status"]) === "200") yield splitter.split(chunk);
      requireSuccess(headers);
    } catch (error) {
      // A call that waited for the connection has the connection's error as its cause.
      throw new EtcdError(signal.reason ?? (error instanceof Error ? (error.cause ?? error) : error));
    }
  }

  /** Gets a token that may read keys, with the endpoint's key or password. Later calls carry it. */
  async logIn(): Promise<void> {
    const { username: name = "root", password, tokenKey } = this.endpoint;
    this.loginToken = undefined;
    if (tokenKey) {
      const { revision } = AuthStatus.parse(await this.ask("Auth/AuthStatus", Buffer.of(), "Status"));
      this.loginToken = await signRootToken(tokenKey, revision);
      return;
    }
    const request = LOGIN.lookupType("Request").encode({ name, password }).finish();
    this.loginToken = Login.parse(await this.ask("Auth/Authenticate", request, "Reply")).token;
  }

  close(): void {
    this.session.destroy();
  }

  private async ask(method: MethodName, request: Uint8Array, replyType: string): Promise<unknown> {
    const reply: Buffer[] = [];
    for await (const fields of this.call(method, request, AbortSignal.timeout(CHANGE_MS))) reply.push(...fields);
    return LOGIN.lookupType(replyType).decode(Buffer.concat(reply));
  }
}
