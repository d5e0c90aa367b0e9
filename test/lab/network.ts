/** The lab's addresses. They exist only inside its own network namespaces. */
export const HUB = "10.77.0.1";
export const API_PORT = 6443;
export const CONTROL_PORT = 7000;
export const REGISTRY = `${HUB}:5000`;
export const REGISTRY_LOGIN = { username: "puller", password: "lab-only" };
export const SERVICE_RANGE = "10.96.0.0/16";
export const POD_RANGE = "10.244.0.0/16";
export const NODES = [1, 2, 3];

export const nodeAddress = (n: number): string => `10.77.0.${10 + n}`;
export const podRangeOf = (n: number): string => `10.244.${n}.0/24`;
