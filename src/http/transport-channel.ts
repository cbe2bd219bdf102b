import { text } from "node:stream/consumers";
import { isSuccess, type Channel, type Incoming, type Outgoing, type Settle } from "./channel.js";
import { noReply, timedOut } from "./no-reply.js";
import { oversizedReply } from "./reply.js";
import type { Transport } from "./transport.js";

const PEER = "the transport";

/** The channel of a user's transport. It keeps to the timeout even if the transport ignores being cancelled. */
export function transportChannel(transport: Transport, timeout: number): Channel {
  return {
    canStream: typeof transport.stream === "function",
    start(request, settle) {
      const startedAt = performance.now();
      const controller = new AbortController();
      const timer = setTimeout(() => {
        settle(timedOut(request.label, PEER, timeout));
        controller.abort();
      }, timeout);
      const finish: Settle = (outcome) => {
        clearTimeout(timer);
        settle(outcome);
      };
      const cancel = (): void => {
        clearTimeout(timer);
        controller.abort();
      };
      send(transport, request, controller.signal).then(finish, (error) => finish(noReply(request.label, PEER, error)));
      return { startedAt, timeQueued: () => 0, cancel };
    },
    defaultNamespace: async () => (await transport.defaultNamespace?.()) ?? "default",
    close: async () => transport.close?.(),
  };
}

async function send(transport: Transport, outgoing: Outgoing, signal: AbortSignal): Promise<Incoming> {
  const { method, path, accept, contentType, body, label, maxReplyBytes } = outgoing;
  const headers = body === undefined ? { accept } : { accept, "content-type": contentType };
  const request = { method, path, headers, body, signal };
  if (outgoing.streaming && transport.stream) {
    const { status, headers, body: chunks } = await transport.stream(request);
    return isSuccess(status) ? { status, headers, body: "", chunks } : { status, headers, body: await text(chunks) };
  }
  const response = await transport.request(request);
  if (Buffer.byteLength(response.body) > maxReplyBytes) throw oversizedReply(label, response.status, maxReplyBytes);
  return response;
}
