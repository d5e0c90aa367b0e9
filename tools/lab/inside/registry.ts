import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import { join } from "node:path";
import { blobPath, NAME_ANNOTATION, type Descriptor } from "../images/layout.js";
import { HUB, REGISTRY_LOGIN, REGISTRY_PORT } from "../network.js";

const ROUTE = /^\/v2\/(.+)\/(manifests|blobs)\/([\w.-]+|sha256:[0-9a-f]+)$/;

function send(response: ServerResponse, layout: string, digest: string, type: string): void {
  const path = blobPath(layout, digest);
  if (!existsSync(path)) return void response.writeHead(404).end();
  const content = readFileSync(path);
  const headers = { "Content-Type": type, "Content-Length": content.length, "Docker-Content-Digest": digest };
  response.writeHead(200, headers).end(content);
}

/**
 * A read-only registry for real pulls. Only the first part of a repository's name picks the image, so a test can
 * use a name that no node has pulled. Repositories below `private/` need a password.
 */
export async function startRegistry(layout: string): Promise<void> {
  const { manifests } = JSON.parse(readFileSync(join(layout, "index.json"), "utf8")) as { manifests: Descriptor[] };
  const login = `Basic ${btoa(`${REGISTRY_LOGIN.username}:${REGISTRY_LOGIN.password}`)}`;
  const server = createServer((request, response) => {
    const [, repository = "", kind, reference = ""] = ROUTE.exec(request.url ?? "") ?? [];
    if (repository.startsWith("private/") && request.headers.authorization !== login) {
      return void response.writeHead(401, { "WWW-Authenticate": 'Basic realm="lab"' }).end();
    }
    if (kind === "blobs") return send(response, layout, reference, "application/octet-stream");
    const name = `${repository.split("/")[0]}:${reference}`;
    const manifest = manifests.find(
      ({ digest, annotations }) => digest === reference || annotations?.[NAME_ANNOTATION] === name,
    );
    if (manifest) send(response, layout, manifest.digest, manifest.mediaType);
    else response.writeHead(404).end();
  });
  await once(server.listen(REGISTRY_PORT, HUB), "listening");
}
