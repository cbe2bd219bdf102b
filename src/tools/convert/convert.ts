import { isEmpty, isObject, withMember, type JsonObject } from "../../base/json.js";
import { blankState, builderFromManifest } from "../../builder/kind-constructor.js";
import { stateOf, type State } from "../../builder/state.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import { kindsIn } from "../../generator/loader/document-kinds.js";
import { identityOf } from "../../generator/loader/kind-registry.js";
import { Load, type LoadOptions } from "../../generator/loader/load.js";
import { indexModulePath, versionFolder } from "../../generator/model/module-paths.js";
import { findSources } from "../../reader/find-sources.js";
import { collect, InputError, type Problem } from "../../reader/input-error.js";
import { checkEach, problemIn, readManifests } from "../../reader/manifests.js";
import { unstructured } from "../../runtime/helpers/unstructured.js";
import { kindId, type Kind } from "../../schema/kind.js";
import { shippedKind, shippedModule } from "../shipped-kinds.js";
import { CommentReader } from "./comments.js";
import { SecretValues } from "./secret-values.js";
import { withoutServerOwned } from "./server-owned.js";

/** A folder of generated code, and the schemas that it is made of. */
export interface ConvertTarget {
  readonly schemas: SchemaOptions;
  /** The generated folder, as the code will import it. */
  readonly importFrom: string;
  readonly importExtension: "js" | "ts" | "none";
}

export interface ConvertOptions {
  /** A kind is imported from the first that has it. */
  readonly targets: readonly ConvertTarget[];
  /** For objects that name none. */
  readonly namespace?: string | undefined;
}

export interface Conversion {
  /** Not yet formatted. */
  readonly code: string;
  readonly states: readonly State[];
  /** Each path that the server owns, and how many objects lost it. */
  readonly leftOut: ReadonlyMap<string, number>;
  /** The unknown fields that a server would accept and prune, which are left out too. */
  readonly pruned: readonly Problem[];
  /** The environment variables that the code reads in place of Secrets' values, and what each is to hold. */
  readonly variables: ReadonlyMap<string, string>;
  /** How many comments were left out of Secrets, since one may hold a former value. */
  readonly secretComments: number;
}

/** Turns manifests into a module of builders. Throws every fault as one `InputError`. */
export async function convert(sources: readonly string[], options: ConvertOptions): Promise<Conversion> {
  const problems: Problem[] = [];
  const comments = new CommentReader();
  const files = findSources(sources, {}, problems);
  const manifests = await readManifests(files, problems, (document, found) => comments.read(document.text, found));
  const kinds = new Map<string, { table: Kind; module: string }>();
  for (const target of options.targets) {
    const found = await collect(problems, () => findKinds(manifests, target.schemas));
    for (const [key, { table, shipped }] of found ?? []) {
      if (!kinds.has(key))
        kinds.set(key, { table, module: shipped ? shippedModule(table.apiVersion) : moduleIn(target, table) });
    }
  }
  const leftOut = new Map<string, number>();
  const pruned: Problem[] = [];
  const states = checkEach(manifests, problems, (manifest) => {
    const kind = kinds.get(kindId(manifest))?.table;
    const { kept, lost } = withoutServerOwned(manifest.object, kind);
    for (const path of lost) leftOut.set(path, (leftOut.get(path) ?? 0) + 1);
    const onPruned = (steps: Path): void => {
      const path = formatPath(steps);
      pruned.push(
        problemIn(manifest, { path, message: `${path}: unknown field. It is left out, as a server would prune it.` }),
      );
    };
    return checkedState(withTidyMetadata(kept, options.namespace), kind, onPruned);
  });

  const moduleOf = (kind: Kind): string => kinds.get(kindId(kind))?.module ?? shippedModule(kind.apiVersion);
  const secrets = new SecretValues();
  const hidden = states.map((state) => ({ ...state, value: secrets.hide(state.value) }));
  const allComments = comments.finish();
  const kept = allComments.map((own, index) => (hidden[index]?.value === states[index]?.value ? own : []));
  const secretComments = allComments.flat().length - kept.flat().length;
  // The compiler is slow to load, and bad input need not wait for it.
  const { moduleCode } = await import("./module-code.js");
  const code = secrets.resolve(moduleCode(hidden, kept, moduleOf, secrets.declarations()));
  return { code, states, leftOut, pruned, variables: secrets.variables, secretComments };
}

/** Takes a manifest through the builders' own checks, so that the code cannot throw when it runs. */
function checkedState(object: JsonObject, kind: Kind | undefined, onPruned: (path: Path) => void): State {
  return stateOf(kind ? builderFromManifest(blankState(kind), object, onPruned) : unstructured(object)) as State;
}

/** An applier sends no empty collection of metadata. */
function withTidyMetadata(object: JsonObject, defaultNamespace: string | undefined): JsonObject {
  const { metadata } = object;
  if (!isObject(metadata)) return object;
  const filled = Object.fromEntries(Object.entries(metadata).filter(([, value]) => !isEmpty(value)));
  const namespace = (metadata.namespace ?? "") === "" ? defaultNamespace : metadata.namespace;
  return { ...object, metadata: withMember(filled, "namespace", namespace) };
}

function moduleIn({ importFrom, importExtension }: ConvertTarget, { apiVersion }: Kind): string {
  return `${importFrom}/${indexModulePath(apiVersion)}${importExtension === "none" ? "" : `.${importExtension}`}`;
}

/** A kind that has builders. */
interface KnownKind {
  readonly table: Kind;
  /** They come with the package, not from the user's own generated code. */
  readonly shipped: boolean;
}

export interface SchemaOptions extends LoadOptions {
  /** Read the sources only for kinds that the package does not ship. */
  readonly lastResort?: boolean | undefined;
}

type Type = Pick<Kind, "apiVersion" | "kind">;

/** Those of the types that have a schema, by `kindId`. */
async function findKinds(types: readonly Type[], options: SchemaOptions): Promise<Map<string, KnownKind>> {
  const wanted = new Map(types.map((type) => [kindId(type), type]));
  const known = new Map<string, KnownKind>();
  for (const [key, type] of wanted) {
    const table = await shippedKind(type);
    if (table) known.set(key, { table, shipped: true });
  }
  const missing = [...wanted.values()].filter((type) => !known.has(kindId(type)));
  if (options.lastResort && missing.length === 0) return known;

  // A cluster is asked only for the versions that are needed.
  const narrowed = !options.sources?.length && missing.map(({ apiVersion }) => versionFolder(apiVersion));
  const load = new Load({ ...options, include: options.include ?? (narrowed || undefined) });
  await load.forEach(async (document) => {
    // A cluster has every built-in kind, which does not say that the user has generated them.
    const overrides = !options.lastResort && !document.ref.source.live;
    const selects = (apiVersion: string, kind: string): boolean => {
      const key = kindId({ apiVersion, kind });
      return wanted.has(key) && (overrides || !known.get(key)?.shipped) && load.selects(apiVersion, kind);
    };
    for (const { kind } of kindsIn(document, selects)) {
      await load.isFirst(identityOf(kind), document.ref);
      known.set(kindId(kind), { table: kind, shipped: false });
    }
  });
  if (load.problems.length > 0) throw new InputError(load.problems);
  return known;
}
