import type { TestCluster } from "./cluster.js";
import { api } from "./kube.js";

export const EACH_SECOND = { enabled: true, intervalSeconds: 1 };

/** A `spec.backup` that ships to that bucket each second. */
export const shippingTo = (s3: object) => ({ destination: { s3 }, continuous: EACH_SECOND });

export async function shippersOf({ namespace, name }: TestCluster): Promise<any[]> {
  return (await api.list({ kind: "Pod", namespace }, { labelSelector: `etcd.quorate.dev/shipper-of=${name}` })).items;
}
