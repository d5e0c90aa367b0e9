/** The public, typed service clients of etcd3, with their calls sent through a `Channel`. */
import { AuthClient, ClusterClient, KVClient, LeaseClient, MaintenanceClient, type ICallable } from "etcd3";
import { CHANGE_MS, type Channel } from "./channel.js";

export interface EtcdServices {
  auth: AuthClient;
  cluster: ClusterClient;
  kv: KVClient;
  lease: Omit<LeaseClient, "leaseKeepAlive">;
  maintenance: Omit<MaintenanceClient, "snapshot">;
}

/** Each call has a deadline of `ms`. Streams are left out, since etcd3 cannot send a token with a snapshot request. */
export function etcdServices(channel: Channel, ms = CHANGE_MS): EtcdServices {
  const transport: ICallable<unknown> = {
    // Use the method's name in the protocol. gRPC spells its alias `hashKv`, so the `hashKV` of etcd3 finds no method.
    exec: <Reply>(...[service, method, request]: Parameters<ICallable<unknown>["exec"]>) =>
      channel.call(
        `${service}/${method.charAt(0).toUpperCase()}${method.slice(1)}`,
        request as object,
        ms,
      ) as Promise<Reply>,
    withConnection: () => Promise.reject(new Error("open a stream with Channel.stream")),
    markFailed: () => undefined,
    callOptionsFactory: undefined,
  };
  return {
    auth: new AuthClient(transport),
    cluster: new ClusterClient(transport),
    kv: new KVClient(transport),
    lease: new LeaseClient(transport),
    maintenance: new MaintenanceClient(transport),
  };
}
