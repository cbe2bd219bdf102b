import { blankState, builderFromManifest } from "../../builder/kind-constructor.js";
import { stateOf, type State } from "../../builder/state.js";
import { unstructured } from "../../runtime/helpers/unstructured.js";
import { InputError } from "../../reader/input-error.js";
import { problemIn, type Manifest } from "../../reader/manifests.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isEmpty, isObject, withMember, type JsonObject } from "../../base/json.js";
import type { Kind } from "../../schema/kind.js";
import { withoutServerOwned } from "./server-owned.js";

/** What the code for a manifest must build. */
export interface Desired {
  readonly state: State;
  /** The paths of what the server owns, which are left out. */
  readonly lost: readonly string[];
}

/** Takes a manifest through the builders' own checks, so that the code cannot throw when it runs. */
export function desiredState(manifest: Manifest, kind: Kind | undefined, namespace: string | undefined): Desired {
  const { kept, lost } = withoutServerOwned(manifest.object, kind);
  const object = isObject(kept.metadata) ? { ...kept, metadata: tidy(kept.metadata, kind, namespace) } : kept;
  try {
    const builder = kind ? builderFromManifest(blankState(kind), object) : unstructured(object);
    return { state: stateOf(builder) as State, lost };
  } catch (error) {
    if (!(error instanceof InvalidConfigError)) throw error;
    throw new InputError([problemIn(manifest, error)]);
  }
}

/** An applier sends no empty collection of metadata, and kubectl ignores the namespace of a cluster-scoped object. */
function tidy(metadata: JsonObject, kind: Kind | undefined, fallback: string | undefined): JsonObject {
  const filled = Object.fromEntries(Object.entries(metadata).filter(([, value]) => !isEmpty(value)));
  return withMember(filled, "namespace", kind?.namespaced === false ? undefined : metadata.namespace || fallback);
}
