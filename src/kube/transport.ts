import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { setTimeout as pause } from "node:timers/promises";
import { textOf } from "./body.js";
import { KubeError, messageOf } from "./errors.js";
import type { Login } from "./login.js";
import { RetryAfter } from "./retry-after.js";
import { TRUST } from "./trust.js";

export interface Call {
  method: string;
  path: string;
  query?: Record<string, string>;
  body?: unknown;
  contentType?: string;
  signal?: AbortSignal;
}

const DEADLINE_MS = 15_000;
const [REPLY_MIB, ERROR_MIB] = [32, 1];
/** A read waits this long for a Retry-After, and is sent this often. A longer wait would hold up a whole pass. */
const [PATIENCE_MS, TRIES] = [5000, 3];

/** HTTP to the API server. The client library's own calls open a connection each, and have no deadline. */
export class Transport {
  /** A live read takes eight connections at once, and a handshake costs more than many calls, so up to 256 are kept. */
  private readonly agent = new https.Agent({ ...TRUST, keepAlive: true, maxFreeSockets: 256, timeout: 30_000 });
  private readonly retryAfter = new RetryAfter();

  constructor(private readonly login: Login) {}

  /**
   * The response, once its status says that it is good. No call is sent before its Retry-After has passed. A write
   * fails instead of waiting, because the facts that it was decided on, and the Lease, may not last that long.
   */
  async open(call: Call): Promise<IncomingMessage> {
    const key = `${call.method} ${call.path}`;
    const patienceMs = call.method === "GET" ? PATIENCE_MS : 0;
    for (let tries = 1; ; tries++) {
      const standing = this.retryAfter.standing(key);
      if (standing && standing.retryAfterMs > patienceMs) throw standing;
      if (standing) await pause(standing.retryAfterMs, undefined, { signal: call.signal });
      const response = await this.send(call).catch((error: unknown) => {
        throw new KubeError(0, "Unreachable", `the API server cannot be reached: ${messageOf(error)}`);
      });
      const code = response.statusCode ?? 0;
      if (code < 300) return response;
      const error = KubeError.fromResponse(code, await textOf(response, ERROR_MIB, "its body").catch(messageOf));
      this.retryAfter.note(key, error, response.headers["retry-after"]);
      if (error.retryAfterMs === 0 || error.retryAfterMs > patienceMs || tries === TRIES) throw error;
    }
  }

  async read(call: Call): Promise<string> {
    return textOf(await this.open(call), REPLY_MIB, `the API server's reply for ${call.path}`);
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
        isDirectTLS ? { ...options, agent: this.agent } : { ...options, ...TRUST },
        resolve,
      );
      request.on("error", reject).end(payload);
    });
  }
}
