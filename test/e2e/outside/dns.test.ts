import { expect } from "@jest/globals";
import { OutsideOperator } from "../support/outside.js";
import { scenario } from "../support/scenario.js";
import { slowDNS } from "../support/slow-dns.js";

scenario("no member looks up a joiner's name before a slow CoreDNS serves it", async (s) => {
  const { program, podTemplate, pause, resume, responses } = await slowDNS(s);
  await OutsideOperator.of(s, { program });
  const cluster = await s.cluster({ replicas: 1, podTemplate });
  pause();
  await cluster.scale(2);
  await cluster.reaches("waits for DNS, or has added the learner", (status) =>
    /Waiting for cluster DNS to serve the Service demo-1|demo-1 (is a learner|cannot join)/.test(
      JSON.stringify(status),
    ),
  );
  resume();
  await cluster.expectWhole(2);
  expect(await responses(`demo-1.${s.namespace}.svc`)).toEqual(["NOERROR"]);
});
