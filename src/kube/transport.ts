import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { setTimeout as pause } from "node:timers/promises";
import {
  createConfiguration,
  ResponseContext,
  ServerConfiguration,
  wrapHttpLibrary,
  type Configuration,
  type RequestContext,
} from "@kubernetes/client-node";
import { readBody } from "./body.js";
import { KubeError, errorMessage } from "./errors.js";
import type { Login } from "./login.js";
import { RetryAfter } from "./retry-after.js";
import { TRUST } from "./trust.js";

interface Call {
  method: string;
  /** Includes the query string. */
  path: string;
  body?: unknown;
  contentType?: string;
  signal?: AbortSignal;
}

/** For a reply that is streamed, or that has its own deadline. */
export interface Reader {
  signal: AbortSignal;
  read?: (body: AsyncIterable<Buffer>, path: string) => Promise<void>;
}

const DEADLINE_MS = 15_000;
const REPLY_MIB = 32;
const ERROR_MIB = 1;
/**
 * A read waits at most this long for a Retry-After, and is sent at most `TRIES` times. A longer wait would stall the
 * reconcile.
 */
const MAX_WAIT_MS = 5000;
const TRIES = 3;

const pathWithoutQuery = ({ path }: Call): string => path.replace(/\?.*/s, "");

/**
 * Sends the client library's requests. The library's own sender opens a connection for each request, has no deadline,
 * reads replies of any size, ignores Retry-After, and ends watches after 30 s.
 */
export class Transport {
  /** A live read uses eight connections at once, and a handshake costs more than many calls, so up to 256 stay open. */
  private readonly agent = new https.Agent({ ...TRUST, keepAlive: true, maxFreeSockets: 256, timeout: 30_000 });
  private readonly retryAfter = new RetryAfter();

  constructor(private readonly login: Login) {}

  configuration({ signal, read }: Partial<Reader> = {}): Configuration {
    const send = async (request: RequestContext): Promise<ResponseContext> => {
      const path = request
        .getUrl()
        .replace(/^http:\/\/server(\/apis\/core(?=\/))?/, (_, core?: string) => (core ? "/api" : ""));
      const call = {
        method: request.getHttpMethod(),
        path,
        body: request.getBody(),
        contentType: request.getHeaders()["Content-Type"],
        signal,
      };
      const text = read
        ? await read(await this.open(call), pathWithoutQuery(call)).then(() => "{}")
        : await this.read(call);
      const type = /\/pods\/[^/]+\/log$/.test(pathWithoutQuery(call)) ? "text/plain" : "application/json";
      const headers = { "content-type": type, "content-length": String(Buffer.byteLength(text)) };
      return new ResponseContext(200, headers, {
        text: () => Promise.resolve(text),
        binary: () => Promise.resolve(Buffer.from(text)),
      });
    };
    return createConfiguration({
      baseServer: new ServerConfiguration("http://server", {}),
      httpApi: wrapHttpLibrary({ send }),
    });
  }

  /**
   * Returns a successful response. No call is sent before its Retry-After has passed. A write fails instead of waiting,
   * because the facts that it was based on, and the Lease, may not last that long.
   */
  private async open(call: Call): Promise<IncomingMessage> {
    const key = `${call.method} ${pathWithoutQuery(call)}`;
    const maxWaitMs = call.method === "GET" ? MAX_WAIT_MS : 0;
    for (let tries = 1; ; tries++) {
      const standing = this.retryAfter.pendingError(key);
      if (standing && standing.retryAfterMs > maxWaitMs) throw standing;
      if (standing) await pause(standing.retryAfterMs, undefined, { signal: call.signal });
      const response = await this.send(call).catch((error: unknown) => {
        throw new KubeError(0, "Unreachable", `the API server cannot be reached: ${errorMessage(error)}`);
      });
      const code = response.statusCode ?? 0;
      if (code < 300) return response;
      const error = KubeError.fromResponse(code, await readBody(response, ERROR_MIB, "its body").catch(errorMessage));
      this.retryAfter.note(key, error, response.headers["retry-after"]);
      if (error.retryAfterMs === 0 || error.retryAfterMs > maxWaitMs || tries === TRIES) throw error;
    }
  }

  async read(call: Call): Promise<string> {
    return readBody(await this.open(call), REPLY_MIB, `the API server's reply for ${pathWithoutQuery(call)}`);
  }

  private async send({ method, path, body, contentType = "application/json", signal }: Call): Promise<IncomingMessage> {
    const url = new URL(`${this.login.server.replace(/\/$/, "")}${path}`);
    const payload = typeof body === "string" ? body : (JSON.stringify(body) ?? "");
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
