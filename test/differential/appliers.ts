import { ApiError, createApplier, InvalidConfigError, type Applier, type Transport } from "gen-applyconfig";
import { deepFreeze } from "../../src/base/json.js";
import type { RawReply, Send } from "../support/raw-request.js";
import { APPLY } from "../testing/servers.js";
import type { Config, Manifest } from "./intents.js";
import { Random } from "./random.js";

const NOT_SENT = { status: 400, text: "Not sent.", body: undefined };

/** An applier whose requests go through `send`. */
export function applierOn(send: Send, fieldManager: string): Applier {
  const transport: Transport = {
    async request({ method, path, headers, body }) {
      const { status, text } = await send(method, path, body, headers["content-type"]);
      return { status, headers: {}, body: text };
    },
  };
  return createApplier({ fieldManager, transport, retry: false, onWarning: () => {} });
}

/** For an applier that is only asked whether it would write. */
export function readOnly(send: Send): Send {
  return async (method, ...rest) => (method === "GET" ? send(method, ...rest) : NOT_SENT);
}

/** Each new applier reads the same version, discovery and OpenAPI documents, so they are fetched once. */
export function withCachedDocuments(send: Send): Send {
  const documents = new Map<string, Promise<RawReply>>();
  return (method, path, ...rest) => {
    if (method !== "GET" || path.includes("/namespaces/")) return send(method, path, ...rest);
    if (!documents.has(path)) documents.set(path, send(method, path));
    return documents.get(path)!;
  };
}

/** Half of the sequences pass frozen copies as `live`, as an operator's cache does. Those are also skipped by their version. */
export function liveCopier(seed: number): (object: Manifest) => Manifest {
  return new Random(seed + 1).chance(0.5) ? (object) => deepFreeze(structuredClone(object)) : (object) => object;
}

/** Undefined if the server or the applier refused. */
export function unlessRefused<Result>(call: Promise<Result>): Promise<Result | undefined> {
  return call.catch((error: unknown) => {
    if (error instanceof ApiError || error instanceof InvalidConfigError) return undefined;
    throw error;
  });
}

/** The body that an applier sends for a config when it does not skip. */
export async function bodyOf(send: Send, { manager, builder }: Config, live: Manifest): Promise<string> {
  let sent: string | undefined;
  const capture: Send = async (method, path, body, contentType) => {
    if (contentType === APPLY) sent ??= body as string;
    return readOnly(send)(method, path);
  };
  await unlessRefused(applierOn(capture, manager).apply(builder, { live, dryRun: true }));
  return sent ?? JSON.stringify(builder);
}
