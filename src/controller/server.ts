import { once } from "node:events";
import { createServer } from "node:http";
import type { Registry } from "prom-client";

/** By path, a check that gives the problem if there is one. */
export interface Checks {
  "/healthz": () => string | undefined;
  "/readyz": () => string | undefined;
}

export async function serve(port: number, registry: Registry, checks: Checks): Promise<void> {
  const server = createServer(({ url = "" }, response) => {
    const [path] = url.split("?");
    const reply = (code: number, body: string, type = "text/plain"): unknown =>
      response.writeHead(code, { "Content-Type": type }).end(body);
    if (path === "/metrics") {
      registry.metrics().then(
        (text) => reply(200, text, registry.contentType),
        (error: unknown) => reply(500, `${String(error)}\n`),
      );
    } else if (path === "/healthz" || path === "/readyz") {
      const problem = checks[path]();
      reply(problem ? 503 : 200, `${problem ?? "ok"}\n`);
    } else reply(404, "There are /metrics, /healthz and /readyz.\n");
  });
  await once(server.listen(port), "listening");
}
