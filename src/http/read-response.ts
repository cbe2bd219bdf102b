import type { IncomingMessage } from "node:http";
import { gunzip } from "node:zlib";
import type { Outgoing } from "./channel.js";
import { errorCode } from "./no-reply.js";
import { oversizedReply, truncatedReply } from "./reply.js";
import type { TransportResponse } from "./transport.js";

/** Reads a whole body, holding no more than the request's limit, before or after unpacking. */
export function readResponse(
  message: IncomingMessage,
  { label, maxReplyBytes }: Outgoing,
  resolve: (response: TransportResponse) => void,
  reject: (error: Error) => void,
): void {
  const { statusCode: status = 0, headers } = message;
  const chunks: Buffer[] = [];
  let size = 0;
  message.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size <= maxReplyBytes) return void chunks.push(chunk);
    reject(oversizedReply(label, status, maxReplyBytes));
    message.destroy();
  });
  message.on("error", () => reject(truncatedReply(label, status)));
  message.on("end", () => {
    const bytes = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
    if (headers["content-encoding"] !== "gzip") return resolve({ status, headers, body: bytes.toString() });
    gunzip(bytes, { maxOutputLength: maxReplyBytes }, (error, unpacked) => {
      if (!error) resolve({ status, headers, body: unpacked.toString() });
      else if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") reject(oversizedReply(label, status, maxReplyBytes));
      else reject(truncatedReply(label, status));
    });
  });
}
