import type { Discovery } from "../../cluster/discovery.js";
import type { ExpiringCache } from "../../cluster/expiring-cache.js";
import type { Objects } from "../../cluster/objects.js";
import type { Schemas } from "../../cluster/schemas.js";
import type { ServerSupport } from "../../cluster/server-support.js";
import type { Api } from "../../http/api.js";
import type { Tables } from "../intent/tables.js";
import type { Strategy } from "../strategy/strategy.js";
import type { Writer } from "../writer/writer.js";

interface AllParts {
  /** For watches, discovery documents and events. */
  readonly api: Api;
  /** Only the reads: a write needs a turn from `writer`. */
  readonly reader: Pick<Objects, "get" | "list">;
  readonly writer: Writer;
  readonly strategy: Strategy;
  readonly discovery: Discovery;
  readonly schemas: Schemas;
  readonly tables: Tables;
  readonly support: ServerSupport;
  readonly counts: { sent: number; skipped: number };
  /** Steps that cost requests and need not be repeated, such as moving an entry to another version. */
  readonly done: ExpiringCache<true>;
  /** Gives the user each distinct message once. */
  readonly warn: (message: string) => void;
}

/** The parts of an applier that an operation uses, and so the only ones that it can reach. */
export type Parts<Names extends keyof AllParts = keyof AllParts> = Pick<AllParts, Names>;
