import { kindsIn } from "../../generator/loader/document-kinds.js";
import { collect, InputError } from "../../reader/input-error.js";
import { identityOf } from "../../generator/loader/kind-registry.js";
import { Load, type LoadOptions } from "../../generator/loader/load.js";
import { versionFolder } from "../../generator/model/module-paths.js";
import type { Kind } from "../../schema/kind.js";
import { shippedKind } from "../shipped-kinds.js";

/** A kind that has builders. */
export interface KnownKind {
  readonly table: Kind;
  /** They come with the package, not from the user's own generated code. */
  readonly shipped: boolean;
}

export interface SchemaOptions extends LoadOptions {
  /** Read the sources only for kinds that the package does not ship. */
  readonly lastResort?: boolean | undefined;
}

type Type = Pick<Kind, "apiVersion" | "kind">;

export function typeKey({ apiVersion, kind }: Type): string {
  return `${apiVersion} ${kind}`;
}

/** Those of the types that have a schema, by `typeKey`. */
export async function findKinds(types: readonly Type[], options: SchemaOptions): Promise<Map<string, KnownKind>> {
  const wanted = new Map(types.map((type) => [typeKey(type), type]));
  const known = new Map<string, KnownKind>();
  for (const [key, type] of wanted) {
    const table = await shippedKind(type);
    if (table) known.set(key, { table, shipped: true });
  }
  const missing = [...wanted.values()].filter((type) => !known.has(typeKey(type)));
  if (options.lastResort && missing.length === 0) return known;

  // A cluster is asked only for the versions that are needed.
  const narrowed = !options.sources?.length && missing.map(({ apiVersion }) => versionFolder(apiVersion));
  const load = new Load({ ...options, include: options.include ?? (narrowed || undefined) });
  for await (const document of load.documents()) {
    // A cluster has every built-in kind, which does not say that the user has generated them.
    const overrides = !options.lastResort && !document.ref.source.live;
    const selects = (apiVersion: string, kind: string): boolean => {
      const key = typeKey({ apiVersion, kind });
      return wanted.has(key) && (overrides || !known.get(key)?.shipped) && load.selects(apiVersion, kind);
    };
    for (const { kind } of (await collect(load.problems, () => kindsIn(document, selects))) ?? []) {
      await collect(load.problems, () => load.registry.add(identityOf(kind), document.ref));
      known.set(typeKey(kind), { table: kind, shipped: false });
    }
  }
  if (load.problems.length > 0) throw new InputError(load.problems);
  return known;
}
