/**
 * gRPC to one member, on Node's own HTTP/2. The gRPC library takes about a mebibyte for each member, parses the keys
 * for each connection, waits before it dials again, and never gives up on a connection that a hung member accepted.
 */
import { connect, constants, type ClientHttp2Session, type IncomingHttpHeaders } from "node:http2";
import { connect as connectTCP, type Socket } from "node:net";
import { connect as connectTLS } from "node:tls";
import { authorityOf, secureContextOf, type Endpoint } from "./endpoint.js";
import { EtcdError } from "./errors.js";
import { methodOf, type MethodName } from "./methods.js";
import { rootToken } from "./token.js";

/** A message stands after one byte for its compression, and four for its length. */
const PREFIX = 5;
/** This is gRPC's usual limit. A snapshot comes in messages of 32 KiB. */
const MESSAGE_MIB = 4;
/** Longer than the pause between two passes, but for an idle cluster in a large fleet. */
export const IDLE_MS = 6000;

function frame(message: Uint8Array): Buffer {
  const framed = Buffer.concat([Buffer.alloc(PREFIX), message]);
  framed.writeUInt32BE(message.length, 1);
  return framed;
}

async function* unframe(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    while (rest.length >= PREFIX) {
      const end = PREFIX + rest.readUInt32BE(1);
      if (end - PREFIX > MESSAGE_MIB * 2 ** 20)
        throw new Error(`a message of ${end - PREFIX} bytes is larger than the limit of ${MESSAGE_MIB} MiB`);
      if (rest.length < end) break;
      yield rest.subarray(PREFIX, end);
      rest = rest.subarray(end);
    }
  }
  if (rest.length > 0) throw new Error("the answer was cut short");
}

/** Only a status of 0 makes a call good: a stream that was cut off ends without one. */
function check({ "grpc-status": code, "grpc-message": message, ":status": http }: IncomingHttpHeaders): void {
  if (code === "0") return;
  if (code !== undefined)
    throw new Error(message ? decodeURIComponent(String(message)) : `gRPC status ${String(code)}`);
  throw new Error(http && String(http) !== "200" ? `HTTP ${String(http)}` : "the connection was closed");
}

function dial({ ip, name, ports, credentials }: Endpoint): Socket {
  const address = { host: ip, port: ports.client };
  if (!credentials) return connectTCP(address);
  return connectTLS({
    ...address,
    servername: name,
    ALPNProtocols: ["h2"],
    secureContext: secureContextOf(credentials),
  });
}

/** It dials when it is needed, hangs up when it is not, and sends no call twice. No proxy variable applies. */
export class Channel {
  private line?: { session: ClientHttp2Session; socket: Socket; error?: Error };
  private idle?: NodeJS.Timeout;
  private calls = 0;
  private isReleased = false;

  constructor(private readonly endpoint: Endpoint) {}

  /** Whatever goes wrong is an EtcdError. */
  async call(name: MethodName, request: object, ms: number): Promise<unknown> {
    const replies: unknown[] = [];
    for await (const reply of this.stream(name, request, ms))
      if (replies.push(reply) > 1) throw new EtcdError(`${name} was answered more than once`);
    return replies[0];
  }

  /** The replies to one call. They are read no faster than they are taken. */
  async *stream(name: MethodName, request: object, ms?: number): AsyncGenerator {
    clearTimeout(this.idle);
    this.calls++;
    try {
      yield* this.exchange(name, request, ms);
    } catch (error) {
      throw new EtcdError(error);
    } finally {
      if (--this.calls === 0 && this.line)
        this.idle = setTimeout(() => this.close(), this.isReleased ? 0 : IDLE_MS).unref();
    }
  }

  /** Hangs up as soon as no call is under way. */
  release(): void {
    this.isReleased = true;
    if (this.calls === 0) this.close();
  }

  /** Calls that are under way fail. A later one dials again. */
  close(): void {
    clearTimeout(this.idle);
    this.line?.session.destroy();
    this.line?.socket.destroy();
    this.line = undefined;
    this.isReleased = false;
  }

  private open(): NonNullable<Channel["line"]> {
    if (this.line && !this.line.session.closed && !this.line.session.destroyed) return this.line;
    const { endpoint } = this;
    const [socket, { credentials, name, ports }] = [dial(endpoint), endpoint];
    const origin = credentials ? `https://${name}` : `http://${authorityOf(endpoint, ports.client)}`;
    const line: Channel["line"] = { socket, session: connect(origin, { createConnection: () => socket }) };
    for (const each of [socket, line.session]) each.on("error", (error: Error) => (line.error ??= error));
    return (this.line = line);
  }

  private async *exchange(name: MethodName, request: object, ms?: number): AsyncGenerator {
    const [{ path, encode, decode }, line] = [methodOf(name), this.open()];
    const tokenKey = this.endpoint.credentials?.tokenKey;
    const headers = { ":method": "POST", ":path": path, "content-type": "application/grpc", te: "trailers" };
    const stream = line.session.request(tokenKey ? { ...headers, token: rootToken(tokenKey) } : headers);
    const heard: IncomingHttpHeaders = {};
    for (const event of ["response", "trailers"]) stream.on(event, (more: object) => Object.assign(heard, more));
    const timer = ms === undefined ? undefined : setTimeout(() => stream.destroy(new Error("no answer in time")), ms);
    try {
      for await (const message of unframe(stream.end(frame(encode(request))))) yield decode(message);
      check(heard);
    } catch (error) {
      // The stream only knows that it was cancelled.
      throw heard["grpc-status"] === undefined ? (line.error ?? error) : error;
    } finally {
      clearTimeout(timer);
      stream.close(constants.NGHTTP2_CANCEL);
    }
  }
}
