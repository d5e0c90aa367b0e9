import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { KubeError, wordsOf } from "./errors.js";
import type { Login } from "./login.js";

export interface Call {
  method: string;
  path: string;
  query?: Record<string, string>;
  body?: unknown;
  contentType?: string;
  signal?: AbortSignal;
}

const DEADLINE_MS = 15_000;

/** HTTP to the API server. The client library's own calls open a connection each, and have no deadline. */
export class Transport {
  /** A live read takes eight connections at once, and a handshake costs more than many calls, so up to 256 are kept. */
  private readonly agent = new https.Agent({ keepAlive: true, maxFreeSockets: 256, timeout: 30_000 });

  constructor(private readonly login: Login) {}

  /** The response, once its status says that it is good. */
  async open(call: Call): Promise<IncomingMessage> {
    const response = await this.send(call).catch((error: unknown) => {
      throw new KubeError(0, "Unreachable", `the API server cannot be reached: ${wordsOf(error)}`);
    });
    const code = response.statusCode ?? 0;
    if (code >= 300) throw KubeError.fromResponse(code, await text(response));
    return response;
  }

  async read(call: Call): Promise<string> {
    return text(await this.open(call));
  }

  private async send({
    method,
    path,
    query,
    body,
    contentType = "application/json",
    signal,
  }: Call): Promise<IncomingMessage> {
    const url = new URL(`${this.login.server.replace(/\/$/, "")}${path}?${new URLSearchParams(query).toString()}`);
    const payload = body === undefined ? "" : JSON.stringify(body);
    const headers = {
      "User-Agent": "quorate",
      "Content-Type": contentType,
      "Content-Length": Buffer.byteLength(payload),
    };
    const options: https.RequestOptions = { method, headers, signal: signal ?? AbortSignal.timeout(DEADLINE_MS) };
    await this.login.sign(options);
    const isDirectTLS = url.protocol === "https:" && !this.login.isProxied;
    return new Promise((resolve, reject) => {
      const request = (url.protocol === "https:" ? https : http).request(
        url,
        isDirectTLS ? { ...options, agent: this.agent } : options,
        resolve,
      );
      request.on("error", reject).end(payload);
    });
  }
}
