/** etcd's unary gRPC calls, on a plain HTTP/2 server: gRPC's own cannot show another certificate for each name. */
import type { Http2ServerRequest, Http2ServerResponse } from "node:http2";
import { createRequire } from "node:module";
import { loadSync } from "@grpc/proto-loader";

const PROTO = createRequire(import.meta.url).resolve("etcd3/proto/rpc.proto");
const services: any = loadSync(PROTO, { keepCase: true, longs: String, defaults: true });

/** A message stands after a byte for its compression, and four for its length. */
const PREFIX = 5;

export function answerCall(
  request: Http2ServerRequest,
  response: Http2ServerResponse,
  answer: (method: string, message: any) => object,
) {
  const [, service = "", name = ""] = request.url.split("/");
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    const method = services[service][name];
    response.setHeader("content-type", "application/grpc");
    try {
      const reply = method.responseSerialize(
        answer(name, method.requestDeserialize(Buffer.concat(chunks).subarray(PREFIX))),
      );
      const prefix = Buffer.alloc(PREFIX);
      prefix.writeUInt32BE(reply.length, 1);
      response.addTrailers({ "grpc-status": "0" });
      response.end(Buffer.concat([prefix, reply]));
    } catch (error: any) {
      response.addTrailers({ "grpc-status": "9", "grpc-message": encodeURIComponent(error.message) });
      response.end(Buffer.alloc(0));
    }
  });
}
