/** Finds out whether an etcd cluster is the storage of the Kubernetes cluster that quorate runs in. */
import { GROUP } from "../../api/names.js";
import type { Cluster } from "../../cluster/facts.js";
import { CHANGE_MS, Channel } from "../../etcd/channel.js";
import type { MemberClient } from "../../etcd/client.js";
import type { KubeApi } from "../../kube/api.js";
import { z } from "zod";

type Name = Pick<Cluster, "namespace" | "name" | "uid">;

const RangeReply = z.object({ kvs: z.array(z.object({ value: z.instanceof(Buffer) })) });

/**
 * Looks for this EtcdCluster in etcd. That works only with the API server's default prefix and without encryption at
 * rest.
 */
async function containsEtcdCluster({ namespace, name, uid }: Name, { endpoint }: MemberClient): Promise<boolean> {
  const channel = new Channel(endpoint);
  const key = Buffer.from(`/registry/${GROUP}/etcdclusters/${namespace}/${name}`);
  const reply = await channel.call("KV/Range", { key }, CHANGE_MS).finally(() => channel.close());
  return RangeReply.parse(reply).kvs.some(({ value }) => value.includes(uid));
}

/**
 * The resource version of a list is the revision of Kubernetes' etcd, so that etcd's revision lies between the versions
 * of two lists. Another etcd matches only by chance, and will not match at the next check.
 */
async function sharesRevision(api: KubeApi, { namespace, name }: Name, client: MemberClient): Promise<boolean> {
  const listVersion = async (): Promise<number> =>
    Number((await api.list({ kind: "EtcdCluster", namespace }, { fieldSelector: `metadata.name=${name}` })).version);
  const before = await listVersion();
  const { revision } = await client.keyspace.header();
  return before <= revision && revision <= (await listVersion());
}

export async function storesKubernetes(api: KubeApi, cluster: Name, client: MemberClient): Promise<boolean> {
  return (await containsEtcdCluster(cluster, client)) || sharesRevision(api, cluster, client);
}
