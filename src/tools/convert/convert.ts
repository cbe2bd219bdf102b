import type { State } from "../../builder/state.js";
import { collect, InputError, type Problem } from "../../reader/input-error.js";
import { readManifests } from "../../reader/manifests.js";
import { indexModulePath } from "../../generator/model/module-paths.js";
import type { Kind } from "../../schema/kind.js";
import { shippedModule } from "../shipped-kinds.js";
import { desiredState } from "./desired-state.js";
import { findKinds, typeKey, type SchemaOptions } from "./find-kinds.js";

export interface ConvertOptions {
  readonly schemas: SchemaOptions;
  /** The generated folder, as the code will import it. */
  readonly importFrom: string;
  readonly importExtension: "js" | "ts" | "none";
  /** For objects that name none. */
  readonly namespace?: string | undefined;
}

export interface Conversion {
  /** Not yet formatted. */
  readonly code: string;
  readonly states: readonly State[];
  /** Each path that the server owns, and how many objects lost it. */
  readonly leftOut: ReadonlyMap<string, number>;
}

/** Turns manifests into a module of builders. Throws every fault as one `InputError`. */
export async function convert(sources: readonly string[], options: ConvertOptions): Promise<Conversion> {
  const problems: Problem[] = [];
  const manifests = await readManifests(sources, problems);
  const kinds = await collect(problems, () => findKinds(manifests, options.schemas));
  const states: State[] = [];
  const leftOut = new Map<string, number>();
  for (const manifest of manifests) {
    const kind = kinds?.get(typeKey(manifest))?.table;
    const desired = await collect(problems, () => desiredState(manifest, kind, options.namespace));
    if (desired) states.push(desired.state);
    for (const path of desired?.lost ?? []) leftOut.set(path, (leftOut.get(path) ?? 0) + 1);
  }
  if (problems.length > 0) throw new InputError(problems);

  const extension = options.importExtension === "none" ? "" : `.${options.importExtension}`;
  const moduleOf = (kind: Kind): string =>
    kinds?.get(typeKey(kind))?.shipped
      ? shippedModule(kind.apiVersion)
      : `${options.importFrom}/${indexModulePath(kind.apiVersion)}${extension}`;
  // The compiler is slow to load, and bad input need not wait for it.
  const { moduleCode } = await import("./module-code.js");
  return { code: moduleCode(states, moduleOf), states, leftOut };
}
