/** etcd connects to its peers through the proxy in these variables. Which case wins depends on the version of Go. */
export const PROXY_VARIABLES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
export const NO_PROXY_VARIABLES = ["NO_PROXY", "no_proxy"];
