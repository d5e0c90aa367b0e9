export const KUBERNETES = "1.34.3";
export const COREDNS = "1.8.4";
export const SEAWEEDFS = "4.18";

/** The newest patch of each supported minor. */
export const ETCD_MINORS = ["3.5.37", "3.6.17", "3.7.5"];
export const ETCD_DEFAULT = "3.6.17";
/** With the oldest supported patch, and one that is too old to leave 3.5 from. */
export const ETCD_ALL = ["3.5.6", "3.5.15", ...ETCD_MINORS];

export const HELM = "4.2.0";
export const PROMETHEUS = "2.34.0";
