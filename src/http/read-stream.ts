import { abortable, onAbort } from "../base/abort.js";
import type { Clock } from "../base/clock.js";
import { ApiError } from "./api-error.js";
import { closed } from "./no-reply.js";
import { oversizedReply } from "./reply.js";

export interface OpenStream {
  readonly chunks: AsyncIterable<Uint8Array>;
  /** Aborting it closes the stream. */
  readonly connection: AbortController;
}

interface StreamLimits {
  readonly clock: Clock;
  /** Milliseconds to wait for a chunk. The time that the reader takes between chunks does not count. */
  readonly silence: number;
  readonly signal: AbortSignal | undefined;
  /** Aborts when the applier is closed. */
  readonly closing: AbortSignal;
}

/** The body of a streamed reply, to be read once. It keeps to its limits even if a transport ignores being cancelled. */
export function readStream(
  label: string,
  { chunks: body, connection }: OpenStream,
  { clock, silence, signal, closing }: StreamLimits,
): AsyncIterable<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  const stop = (reason?: unknown): void => connection.abort(reason);
  const stopListening = [onAbort(signal, () => stop(signal?.reason)), onAbort(closing, () => stop(closed(label)))];
  onAbort(connection.signal, () => {
    for (const remove of stopListening) remove();
    chunks.return?.().catch(() => undefined);
  });
  if (signal?.aborted) stop(signal.reason);
  else if (closing.aborted) stop(closed(label));

  function breakOff(reason: string, problem: string): void {
    stop(new ApiError(`${label}: the stream ${problem}.`, { status: 0, reason, retryable: true }));
  }

  async function nextChunk(): Promise<Uint8Array | undefined> {
    connection.signal.throwIfAborted();
    const cancelTimer = clock.after(silence, () => breakOff("TimedOut", `was silent for ${silence} ms`));
    const next = chunks.next().catch(() => breakOff("Unreachable", "broke off"));
    const result = await abortable(next, connection.signal).finally(cancelTimer);
    return result?.done === false ? result.value : undefined;
  }

  return (async function* () {
    try {
      for (let chunk = await nextChunk(); chunk; chunk = await nextChunk()) yield chunk;
    } finally {
      stop();
    }
  })();
}

const NEWLINE = 0x0a;
/** Many times the largest object that a server stores. */
const MAX_LINE_BYTES = 64 * 2 ** 20;

/**
 * The lines that are whole and not blank, as many at a time as have arrived. `node:readline` would queue them without
 * limit, and pass on half a last one.
 */
export async function* readLines(label: string, body: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  let unfinished: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      const text = Buffer.concat([...unfinished, chunk.subarray(0, end)]).toString();
      unfinished = [];
      size = 0;
      yield text.split("\n").filter((line) => line.trim() !== "");
    }
    unfinished.push(chunk.subarray(end));
    size += chunk.length - end;
    if (size > MAX_LINE_BYTES) throw oversizedReply(label, 200, MAX_LINE_BYTES);
  }
}
