import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isEmpty, isObject, withMember, type JsonObject } from "../../base/json.js";
import { blankState, builderFromManifest } from "../../builder/kind-constructor.js";
import { stateOf, type State } from "../../builder/state.js";
import { formatPath, type Path } from "../../fieldpath/path.js";
import { indexModulePath } from "../../generator/model/module-paths.js";
import { collect, InputError, type Problem } from "../../reader/input-error.js";
import { problemIn, readManifests } from "../../reader/manifests.js";
import { unstructured } from "../../runtime/helpers/unstructured.js";
import type { Kind } from "../../schema/kind.js";
import { shippedModule } from "../shipped-kinds.js";
import { CommentReader } from "./comments.js";
import { findKinds, typeKey, type SchemaOptions } from "./find-kinds.js";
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
}

/** Turns manifests into a module of builders. Throws every fault as one `InputError`. */
export async function convert(sources: readonly string[], options: ConvertOptions): Promise<Conversion> {
  const problems: Problem[] = [];
  const comments = new CommentReader();
  const manifests = await readManifests(sources, problems, (document, found) => comments.read(document.text, found));
  const kinds = new Map<string, { table: Kind; module: string }>();
  for (const target of options.targets) {
    const found = await collect(problems, () => findKinds(manifests, target.schemas));
    for (const [key, { table, shipped }] of found ?? []) {
      if (!kinds.has(key))
        kinds.set(key, { table, module: shipped ? shippedModule(table.apiVersion) : moduleIn(target, table) });
    }
  }
  const states: State[] = [];
  const leftOut = new Map<string, number>();
  const pruned: Problem[] = [];
  for (const manifest of manifests) {
    const kind = kinds.get(typeKey(manifest))?.table;
    const { kept, lost } = withoutServerOwned(manifest.object, kind);
    for (const path of lost) leftOut.set(path, (leftOut.get(path) ?? 0) + 1);
    const onPruned = (steps: Path): void => {
      const path = formatPath(steps);
      pruned.push(
        problemIn(manifest, { path, message: `${path}: unknown field. It is left out, as a server would prune it.` }),
      );
    };
    try {
      states.push(checkedState(withTidyMetadata(kept, options.namespace), kind, onPruned));
    } catch (error) {
      if (!(error instanceof InvalidConfigError)) throw error;
      problems.push(problemIn(manifest, error));
    }
  }
  if (problems.length > 0) throw new InputError(problems);

  const moduleOf = (kind: Kind): string => kinds.get(typeKey(kind))?.module ?? shippedModule(kind.apiVersion);
  // The compiler is slow to load, and bad input need not wait for it.
  const { moduleCode } = await import("./module-code.js");
  return { code: moduleCode(states, comments.finish(), moduleOf), states, leftOut, pruned };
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
