/** gRPC to one member, through etcd3. */
import { getDefaultHighWaterMark, setDefaultHighWaterMark } from "node:stream";
import * as grpc from "@grpc/grpc-js";
import { noop } from "cockatiel";
import { Etcd3, type ICallable, type Services } from "etcd3";
import { z } from "zod";
import { authorityOf, type Endpoint } from "./endpoint.js";
import { EtcdError, isEtcdError } from "./errors.js";
import { rootToken } from "./token.js";

export type MethodName = `${keyof typeof Services}/${string}`;

/** Longer than etcd's own timeout for a write, so that its own error reaches us. */
export const CHANGE_MS = 8000;
/** Longer than the pause between two passes, but for an idle cluster in a large fleet. */
export const IDLE_MS = 6000;

const LOG_IN = "Auth/Authenticate";
const Login = z.object({ token: z.string() });

type Reply = (error: Error | null, reply: unknown) => void;
type Stream = AsyncIterable<unknown> & { cancel: () => void; write: (request: object) => void };
type Method = ((...args: unknown[]) => Stream) & grpc.MethodDefinition<object, unknown>;
/** Makes one call of a method. */
type Invoke = (client: grpc.Client, method: Method, metadata: grpc.Metadata) => Stream;

function sendAll(stream: Stream, requests: object[]): Stream {
  for (const each of requests) stream.write(each);
  return stream;
}

/** gRPC's streams read 16 replies ahead, and have no setting for that but the default of the process. */
function withoutReadAhead(open: () => Stream): Stream {
  const usual = getDefaultHighWaterMark(true);
  setDefaultHighWaterMark(true, 1);
  try {
    return open();
  } finally {
    setDefaultHighWaterMark(true, usual);
  }
}

const bytesOf = (pem: string | undefined): Buffer | undefined => (pem ? Buffer.from(pem) : undefined);

class Connection extends Etcd3 {
  constructor(
    endpoint: Endpoint,
    private readonly token: () => string | undefined,
  ) {
    const { credentials, ports } = endpoint;
    const name = endpoint.serverName ?? endpoint.name;
    let shared: grpc.Channel | undefined;
    const grpcOptions = {
      "grpc.enable_http_proxy": 0,
      "grpc.enable_channelz": 0,
      "grpc.enable_retries": 0,
      // The global pool would hand a new client a dead connection. It also forgets no address, and walks all at each close.
      "grpc.use_local_subchannel_pool": 1,
      // etcd3 would make a channel for each of etcd's services, and each would dial.
      channelFactoryOverride: (...args: ConstructorParameters<typeof grpc.Channel>) =>
        (shared ??= new grpc.Channel(...args)),
      ...(endpoint.replyMiB && { "grpc.max_receive_message_length": endpoint.replyMiB * 2 ** 20 }),
      ...(credentials && { "grpc.ssl_target_name_override": name, "grpc.default_authority": name }),
    };
    super({
      hosts: authorityOf(endpoint, ports.client),
      credentials: credentials && {
        rootCertificate: Buffer.from(credentials.ca),
        certChain: bytesOf(credentials.certificate),
        privateKey: bytesOf(credentials.key),
      },
      // By default etcd3 sends a call again, and no change of the membership may be sent blindly.
      faultHandling: { global: noop, host: () => noop },
      grpcOptions,
    });
  }

  /** etcd3's own methods cannot send a token, and repeat a call for ever while its token is refused. Its pool does neither. */
  start(name: MethodName, invoke: Invoke): Promise<Stream> {
    const [service, method = ""] = name.split("/") as [keyof typeof Services, string];
    const token = name === LOG_IN ? undefined : this.token();
    return (this.pool as ICallable<unknown>).withConnection(service, ({ client, metadata }) => {
      if (token) metadata.set("token", token);
      else metadata.remove("token");
      const send = (client as unknown as Record<string, Method | undefined>)[method];
      if (!send) throw new Error(`etcd has no method ${name}`);
      return invoke(client, send, metadata);
    });
  }
}

/** It dials when it is needed, and hangs up when it is not, since a connection costs about a mebibyte. Whatever goes wrong is an EtcdError. */
export class Channel {
  private connection?: Connection;
  private idle?: NodeJS.Timeout;
  private calls = 0;
  private isReleased = false;
  private login?: Promise<void>;
  private loginToken?: string;

  constructor(private readonly endpoint: Endpoint) {}

  /** A call that was refused has had no effect, so it may be sent again after a login. */
  async call(name: MethodName, request: object, ms: number): Promise<unknown> {
    try {
      return await this.send(name, request, ms);
    } catch (refusal) {
      if (!this.endpoint.password || !isEtcdError(refusal, "Refused")) throw refusal;
      await (this.login ??= this.logIn(ms)).catch((error: unknown) => {
        // A login needs a quorum, and a member that refuses is still alive.
        throw isEtcdError(error, "Refused") ? error : refusal;
      });
      return this.send(name, request, ms);
    }
  }

  /** The replies to one call, read no faster than they are taken. A method that takes a stream is given a list. */
  stream(name: MethodName, request: object | object[], signal?: AbortSignal): AsyncGenerator {
    const invoke: Invoke = (client, method, metadata) =>
      Array.isArray(request)
        ? sendAll(method.call(client, metadata), request as object[])
        : method.call(client, request, metadata);
    return this.replies(name, invoke, signal);
  }

  /** The same for a method with streams both ways, whose replies are too large to decode whole or to read ahead. */
  encodedStream(name: MethodName, request: object, signal?: AbortSignal): AsyncGenerator<Buffer> {
    const invoke: Invoke = (client, { path, requestSerialize }, metadata) =>
      sendAll(
        withoutReadAhead(() => client.makeBidiStreamRequest(path, requestSerialize, (reply) => reply, metadata)),
        [request],
      );
    return this.replies(name, invoke, signal) as AsyncGenerator<Buffer>;
  }

  private async *replies(name: MethodName, invoke: Invoke, signal?: AbortSignal): AsyncGenerator {
    let stream: Stream | undefined;
    try {
      stream = await this.begin().start(name, invoke);
      signal?.throwIfAborted();
      signal?.addEventListener("abort", () => stream?.cancel());
      yield* stream;
    } catch (error) {
      throw new EtcdError(signal?.reason ?? error);
    } finally {
      stream?.cancel();
      this.end();
    }
  }

  /** Hangs up as soon as no call is under way. */
  release(): void {
    this.isReleased = true;
    if (this.calls === 0) this.close();
  }

  /** A later call dials again. */
  close(): void {
    clearTimeout(this.idle);
    this.connection?.close();
    this.connection = undefined;
    this.isReleased = false;
  }

  private async send(name: MethodName, request: object, ms: number): Promise<unknown> {
    try {
      return await new Promise((resolve, reject) => {
        const done: Reply = (error, reply) => (error ? reject(error) : resolve(reply));
        const options = { deadline: Date.now() + ms };
        this.begin()
          .start(name, (client, method, metadata) => method.call(client, request, metadata, options, done))
          .catch(reject);
      });
    } catch (error) {
      throw new EtcdError(error);
    } finally {
      this.end();
    }
  }

  private async logIn(ms: number): Promise<void> {
    this.loginToken = undefined;
    const { username: name = "root", password } = this.endpoint;
    const reply = this.send(LOG_IN, { name, password }, ms);
    this.loginToken = Login.parse(await reply.finally(() => (this.login = undefined))).token;
  }

  private begin(): Connection {
    const { tokenKey } = this.endpoint;
    clearTimeout(this.idle);
    this.calls++;
    return (this.connection ??= new Connection(
      this.endpoint,
      () => this.loginToken ?? (tokenKey && rootToken(tokenKey)),
    ));
  }

  private end(): void {
    if (--this.calls === 0 && this.connection)
      this.idle = setTimeout(() => this.close(), this.isReleased ? 0 : IDLE_MS).unref();
  }
}
