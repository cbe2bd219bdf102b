import { onAbort } from "./abort.js";
import { ApiError } from "./api-error.js";
import type { Exchange } from "./channel.js";
import { closed } from "./no-reply.js";
import { oversizedReply } from "./reply.js";

export interface StreamLimits {
  /** Milliseconds to wait for a chunk. The time that the reader takes between chunks does not count. */
  readonly silence: number;
  readonly signal: AbortSignal | undefined;
  /** Aborts when the applier is closed. */
  readonly closing: AbortSignal;
}

/** The body of a streamed reply, to be read once. It keeps to its limits even if a transport ignores being cancelled. */
export function readStream(
  label: string,
  body: AsyncIterable<Uint8Array>,
  exchange: Exchange,
  { silence, signal, closing }: StreamLimits,
): AsyncIterable<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  let stopped: { readonly reason: unknown } | undefined;
  let wakeReader: (() => void) | undefined;

  const stopListening = [onAbort(signal, () => stop(signal?.reason)), onAbort(closing, () => stop(closed(label)))];
  if (signal?.aborted) stop(signal.reason);
  else if (closing.aborted) stop(closed(label));

  function stop(reason: unknown): void {
    if (stopped) return;
    stopped = { reason };
    for (const remove of stopListening) remove();
    exchange.cancel();
    chunks.return?.().catch(() => undefined);
    wakeReader?.();
  }

  function broken(reason: string, problem: string): ApiError {
    return new ApiError(`${label}: the stream ${problem}.`, { status: 0, reason, retryable: true });
  }

  async function nextChunk(): Promise<Uint8Array | undefined> {
    const timer = setTimeout(() => stop(broken("TimedOut", `was silent for ${silence} ms`)), silence);
    const result = await new Promise<IteratorResult<Uint8Array, unknown> | undefined>((resolve) => {
      wakeReader = () => resolve(undefined);
      if (stopped) resolve(undefined);
      else chunks.next().then(resolve, () => stop(broken("Unreachable", "broke off")));
    });
    clearTimeout(timer);
    if (stopped) throw stopped.reason;
    return result?.done === false ? result.value : undefined;
  }

  return (async function* () {
    try {
      for (let chunk = await nextChunk(); chunk; chunk = await nextChunk()) yield chunk;
    } finally {
      stop(undefined);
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
