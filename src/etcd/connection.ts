/** One gRPC connection to one member. This is the only file that reaches past the public API of etcd3. */
import * as grpc from "@grpc/grpc-js";
import { noop } from "cockatiel";
import { Etcd3, type ICallable, type Services } from "etcd3";
import { hostAndPort, tlsOptions, type Endpoint } from "./endpoint.js";

export type MethodName = `${keyof typeof Services}/${string}`;
export type Stream = AsyncIterable<unknown> & { cancel: () => void; write: (request: object) => void };
type Method = ((...args: unknown[]) => Stream) & grpc.MethodDefinition<object, unknown>;
/** Starts one call of a method. */
export type Invoke = (client: grpc.Client, method: Method, metadata: grpc.Metadata) => Stream;

export class Connection extends Etcd3 {
  constructor(endpoint: Endpoint) {
    const { credentials, ports } = endpoint;
    const name = endpoint.serverName ?? endpoint.name;
    const tls = credentials && tlsOptions(credentials, name);
    const security = tls
      ? grpc.credentials.createFromSecureContext(tls.secureContext, { checkServerIdentity: tls.checkServerIdentity })
      : grpc.credentials.createInsecure();
    let shared: grpc.Channel | undefined;
    const grpcOptions = {
      "grpc.enable_http_proxy": 0,
      "grpc.enable_channelz": 0,
      "grpc.enable_retries": 0,
      // With HTTP/2's default, a snapshot would wait for a round trip after every 64 KiB.
      "grpc-node.flow_control_window": 2 * 2 ** 20,
      // The global pool would give a dead connection to a new client. It also keeps every address for ever, and scans
      // them all at each close.
      "grpc.use_local_subchannel_pool": 1,
      // etcd3 would create a channel for each of etcd's services, and each channel would open its own connection.
      // Its own credentials could verify no other name than the one in the handshake.
      channelFactoryOverride: (target: string, _: grpc.ChannelCredentials, options: grpc.ChannelOptions) =>
        (shared ??= new grpc.Channel(target, security, options)),
      ...(endpoint.replyMiB && { "grpc.max_receive_message_length": endpoint.replyMiB * 2 ** 20 }),
      ...(tls && { "grpc.ssl_target_name_override": tls.servername, "grpc.default_authority": name }),
    };
    super({
      hosts: hostAndPort(endpoint, ports.client),
      // By default etcd3 retries a failed call, but a membership change must never be repeated blindly.
      faultHandling: { global: noop, host: () => noop },
      grpcOptions,
    });
  }

  start(name: MethodName, token: string | undefined, invoke: Invoke): Promise<Stream> {
    const [service, method = ""] = name.split("/") as [keyof typeof Services, string];
    // The pool is internal to etcd3. The public methods of Etcd3 will not do: they cannot send a token that quorate
    // signed, they repeat a call for ever while its token is refused, and one failed call closes the connection under
    // all the others.
    return (this.pool as ICallable<unknown>).withConnection(service, ({ client, metadata }) => {
      if (token) metadata.set("token", token);
      // The methods of the generated gRPC client are internal too. etcd3 exports neither them nor their serializers.
      const send = (client as unknown as Record<string, Method | undefined>)[method];
      if (!send) throw new Error(`etcd has no method ${name}`);
      return invoke(client, send, metadata);
    });
  }
}
