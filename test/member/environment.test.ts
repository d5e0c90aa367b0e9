import { describe, expect, test } from "@jest/globals";
import { ContainerVariables, readEnvironment } from "../../src/cluster/observe/environment.js";
import { parseExitReason, NO_PEER_ANSWERED } from "../../src/etcd/log.js";
import { INITIAL_CLUSTER_VARIABLES } from "../../src/member/objects/initial-cluster.js";
import { withNoProxy } from "../../src/member/objects/no-proxy.js";
import * as g from "../given.js";

const variables = (values: Record<string, string>) => Object.entries(values).map(([name, value]) => ({ name, value }));
const bothCases = (value: string) => variables({ NO_PROXY: value, no_proxy: value });
const proxy = variables({ HTTPS_PROXY: "http://user:secret@proxy:3128" });
const ours = [...INITIAL_CLUSTER_VARIABLES, ...withNoProxy([])];
const envFrom = [{ configMapRef: { name: "platform" } }];

describe("the variables of a new Pod", () => {
  const valueFrom = { configMapKeyRef: { name: "proxy", key: "exceptions" } };
  const other = variables({ GOGC: "50" });
  test.each([
    ["bypass any injected proxy", other, [...other, ...bothCases("*")]],
    ["keep the template's proxy for hosts outside Kubernetes", proxy, [...proxy, ...bothCases(".svc")]],
    ["extend the template's exceptions", variables({ no_proxy: "a,b" }), bothCases("a,b,.svc")],
    [
      "extend exceptions that come from a ConfigMap",
      [{ name: "NO_PROXY", valueFrom }],
      [{ name: "POD_TEMPLATE_NO_PROXY", valueFrom }, ...bothCases("$(POD_TEMPLATE_NO_PROXY),.svc")],
    ],
  ])("%s", (_, env, expected) => expect(withNoProxy(env)).toEqual(expected));
});

describe("status", () => {
  const having = (name: string, env: object[], more = {}) =>
    g.pod(name, { environment: readEnvironment(ContainerVariables.parse({ env, ...more })) });
  const message = (type: string, ...changes: g.Change[]) =>
    g.statusGiven(g.voters(3), ...changes).conditions.find((each) => each.type === type)?.message;
  const exit = g.exit(`${NO_PEER_ANSWERED}: Get "https://demo-0.ns.svc:2380/members": Forbidden`);
  const ofJoiner = (env: object[], more = {}) =>
    message("MemberJoin", g.wants(4), g.starting("demo-3", exit), having("demo-3", env, more));

  test.each([
    [
      "both lists are replaced",
      [...ours, ...proxy, ...bothCases("localhost")],
      {},
      /HTTPS_PROXY set, .* NO_PROXY or no_proxy/,
    ],
    [
      "one list is replaced",
      [...ours, ...proxy, ...variables({ NO_PROXY: ".svc.cluster.local" })],
      {},
      /its NO_PROXY\. Add \.svc/,
    ],
    [
      "the proxy may come by envFrom",
      [...ours, ...bothCases("x")],
      { envFrom },
      /ConfigMap platform, which may set HTTPS_PROXY/,
    ],
    [
      "an etcd variable is injected",
      [...ours, ...variables({ ETCD_INITIAL_CLUSTER: "secret" })],
      {},
      /added ETCD_INITIAL_CLUSTER to/,
    ],
  ])("names the variable and not its value if %s", (_, env, more, expected) => {
    expect(ofJoiner(env, more)).toMatch(expected);
    expect(ofJoiner(env, more)).not.toContain("secret");
  });

  test.each([
    ["the proxy is appended", [...ours, ...proxy], {}],
    ["the lists are prepended", [...proxy, ...bothCases("localhost"), ...ours], {}],
    ["everything comes by envFrom", ours, { envFrom }],
    ["the platform exempts Services", [...ours, ...proxy, ...bothCases("localhost, *.svc")], {}],
    ["the proxy is for the other scheme", [...ours, ...variables({ HTTP_PROXY: "x" }), ...bothCases("x")], {}],
  ])("blames no variable if %s", (_, env, more) => expect(ofJoiner(env, more)).toMatch(/Forbidden\. Without progress/));

  test("names the proxy of a leader whose Pod an earlier release created", () => {
    const changes = [g.wants(4), g.learner("demo-3"), g.cutOff("demo-3"), having("demo-0", proxy)];
    expect(message("MemberJoin", ...changes)).toMatch(/the Pod demo-0 has HTTPS_PROXY set\. Restart demo-0/);
  });

  test("names the proxy when there is no quorum", () => {
    expect(message("Available", g.noQuorum, having("demo-1", proxy))).toMatch(/the Pod demo-1 has HTTPS_PROXY set/);
  });
});

test("etcd's exit names a conflicting variable, and never quotes the value of an unknown one", () => {
  const line = (level: string, variable: string) =>
    JSON.stringify({ level, msg: "m", "environment-variable": variable });
  expect(parseExitReason(line("fatal", "ETCD_NAME")).message).toBe("m: ETCD_NAME");
  expect(parseExitReason(line("warn", "ETCD_PASSWORD=secret")).message).toBe("m");
});
