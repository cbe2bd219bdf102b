import { resourceName } from "../catalog/catalog.js";
import { CRD, NAMESPACE } from "../catalog/standard-kinds.js";
import { isDeleting } from "../objects/metadata.js";
import { forbidden, notFound, subjectOf } from "../refusal.js";
import type { Address } from "../store/store.js";
import type { ServerState } from "./state.js";

/** Refuses a new object whose namespace is missing, or whose namespace or CRD is being deleted. */
export function admitCreation({ store, requireNamespaces }: ServerState, { kind, namespace, name }: Address): void {
  const crd = kind.custom ? store.find({ kind: CRD, namespace: "", name: resourceName(kind) }) : undefined;
  if (isDeleting(crd?.object)) {
    throw forbidden(subjectOf(kind, name), "create not allowed while custom resource definition is terminating");
  }
  if (namespace === "") return;
  const stored = store.find({ kind: NAMESPACE, namespace: "", name: namespace });
  if (!stored && requireNamespaces && namespace !== "default") throw notFound(subjectOf(NAMESPACE, namespace));
  if (isDeleting(stored?.object)) {
    const message = `namespace ${namespace} is being terminated`;
    const problem = `unable to create new content in namespace ${namespace} because it is being terminated`;
    const cause = { reason: "NamespaceTerminating", message, field: "metadata.namespace" };
    throw forbidden(subjectOf(kind, name), problem, [cause]);
  }
}
