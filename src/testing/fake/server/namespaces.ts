import { isBuiltIn, NAMESPACE } from "../catalog/standard-kinds.js";
import { isDeleting } from "../objects/metadata.js";
import { forbidden, notFound, subjectOf } from "../refusal.js";
import type { Address, Store } from "../store/store.js";
import { labelProblem } from "../validation/names.js";

/** The namespaces that cannot be deleted. */
export const PERMANENT_NAMESPACES = ["default", "kube-public", "kube-system"];

/** Decides where objects may be created. A namespace that a test never made counts as there, unless they are `required`. */
export class Namespaces {
  readonly #store: Store;
  readonly #required: boolean;
  readonly #everStored = new Set<string>();

  constructor(store: Store, required: boolean) {
    this.#store = store;
    this.#required = required;
    store.onChange(({ address }) => {
      if (isBuiltIn(address.kind, "Namespace")) this.#everStored.add(address.name);
    });
  }

  /** Refuses a new object whose namespace is missing or is being deleted. */
  admit({ kind, namespace, name }: Address): void {
    if (namespace === "") return;
    const stored = this.#store.find({ kind: NAMESPACE, namespace: "", name: namespace });
    if (!stored && !this.#isAssumed(namespace)) throw notFound(subjectOf(NAMESPACE, namespace));
    if (!isDeleting(stored?.object)) return;
    const message = `namespace ${namespace} is being terminated`;
    const problem = `unable to create new content in namespace ${namespace} because it is being terminated`;
    const cause = { reason: "NamespaceTerminating", message, field: "metadata.namespace" };
    throw forbidden(subjectOf(kind, name), problem, [cause]);
  }

  #isAssumed(namespace: string): boolean {
    if (PERMANENT_NAMESPACES.includes(namespace) || namespace === "kube-node-lease") return true;
    return !this.#required && !this.#everStored.has(namespace) && !labelProblem(namespace);
  }
}
