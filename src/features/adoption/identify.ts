/** Finds out which etcd cluster a Pod belongs to. It may be another cluster, so the source's password is never sent. */
import { z } from "zod";
import { PORTS } from "../../api/names.js";
import type { Context } from "../../cluster/context.js";
import { cachedLookup } from "../../cluster/observe/lookups.js";
import { isSourceProbe } from "../../cluster/source.js";
import { MemberClient } from "../../etcd/client.js";
import type { Endpoint } from "../../etcd/endpoint.js";
import { isEtcdError } from "../../etcd/errors.js";
import { readMetricsSample } from "../../etcd/http.js";
import type { KubeObject } from "../../kube/kinds.js";
import type { Backend } from "./facts.js";

type Identity = NonNullable<Backend["identity"]>;

const STATUS_MS = 1500;

const identities = cachedLookup<Identity>({ ttl: 30_000, failureTTL: 5000 });

/** With authentication on, recent versions refuse Status without a login. Their metrics still give the member ID. */
async function readIdentity(endpoint: Endpoint): Promise<Identity> {
  const client = new MemberClient(endpoint);
  try {
    const { clusterID, memberID } = await client.status(STATUS_MS);
    return { clusterID, memberID };
  } catch (error) {
    const memberID = isEtcdError(error, "Refused") && (await readMetricsSample(endpoint)).process?.memberID;
    if (!memberID) throw error;
    return { memberID };
  } finally {
    client.close();
  }
}

/**
 * Tries the IP address with each scheme, server name and port of the source. `key` identifies the process in the cache.
 */
export function identifyBackend(
  { links }: Context,
  key: string,
  ip: string,
  more: number[],
): Promise<Identity | undefined> {
  const known = links.names.filter(isSourceProbe).flatMap((url) => links.clientOf(url)?.endpoint ?? []);
  const candidates = known.flatMap(({ name, ports, credentials }) =>
    [ports.client, ...more].map((port): [string, Endpoint] => [
      `${credentials ? name : ""}:${port}`,
      { ip, name, credentials, ports: { client: port, peer: port, metrics: port } },
    ]),
  );
  return identities(`${key} ${ip}`, () => Promise.any([...new Map(candidates).values()].map(readIdentity)));
}

const RunningPod = z.object({
  status: z.object({
    phase: z.literal("Running"),
    podIP: z.string(),
    conditions: z.array(z.object({ type: z.string(), status: z.string() })).default([]),
  }),
});

export async function identifyPods(context: Context, pods: KubeObject[]): Promise<Backend[]> {
  const backends = pods.map(async (pod): Promise<Backend[]> => {
    const { name, uid, deletionTimestamp } = pod.metadata;
    const status = RunningPod.safeParse(pod).data?.status;
    if (!status || deletionTimestamp) return [];
    const isReady = status.conditions.some((each) => each.type === "Ready" && each.status === "True");
    return [
      { name: `its Pod ${name}`, isReady, identity: await identifyBackend(context, uid, status.podIP, [PORTS.client]) },
    ];
  });
  return (await Promise.all(backends)).flat();
}
