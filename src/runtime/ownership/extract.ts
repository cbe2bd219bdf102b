import { oneOf, optionsOf } from "../../base/arguments.js";
import { metaText } from "../../cluster/identity.js";
import { createBuilder } from "../../builder/builder.js";
import { blankState } from "../../builder/kind-constructor.js";
import type { KindConstructor } from "../../builder/resource-types.js";
import { cut, unionOf } from "../../fieldpath/field-set.js";
import { fieldStep } from "../../fieldpath/path.js";
import { extractFields } from "../../merge/extract-fields.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isOwner, readEntries } from "../../merge/managed-fields.js";
import type { JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import { checkFieldManager } from "../intent/field-manager.js";
import { kindOf } from "../intent/kind-of.js";
import { readLiveAs, type LiveObject } from "../intent/live-object.js";
import { SHARED_OPTIONS } from "../intent/options.js";
import { withoutAccountTwin } from "../quirks/service-account-twin.js";

/** What `extract` takes. */
export interface ExtractOptions {
  /** Whose applied fields to extract. */
  readonly fieldManager: string;
  /** `status` gives what the manager has applied to that subresource. */
  readonly subresource?: "status" | undefined;
}

const checkOptions = /*@__PURE__*/ optionsOf<ExtractOptions>(
  { fieldManager: checkFieldManager, subresource: /*@__PURE__*/ oneOf("status") },
  { required: ["fieldManager"], ignored: SHARED_OPTIONS },
);

/**
 * A builder that holds what a manager has applied to the status of a live object, to edit and apply again. It carries
 * the object's `uid` and `resourceVersion`, so it can neither bring a deleted object back nor undo a newer write.
 */
export function extract<StatusBuilder>(
  kind: KindConstructor<unknown, unknown> & { status(name: string, namespace: string): StatusBuilder },
  live: LiveObject,
  options: ExtractOptions & { readonly subresource: "status" },
): StatusBuilder;
/**
 * A builder that holds what a manager has applied to a live object, to edit and apply again. It carries the object's
 * `uid` and `resourceVersion`, so it can neither bring a deleted object back nor undo a newer write.
 */
export function extract<Self>(
  kind: KindConstructor<unknown, Self>,
  live: LiveObject,
  options: ExtractOptions & { readonly subresource?: undefined },
): Self;
export function extract(constructor: unknown, live: LiveObject, options: ExtractOptions): unknown {
  const kind = kindOf(constructor);
  const { fieldManager: manager, subresource } = checkOptions(options, "");
  if (subresource && !kind.status) {
    throw new InvalidConfigError("subresource", `only "status" can be extracted, and only from a kind that has it.`);
  }
  const object = readLiveAs(live, kind);
  const entries = readEntries(object);
  const entry = entries.find((candidate) => isOwner(candidate, { manager, operation: "Apply", subresource }));
  if (entry && entry.apiVersion !== kind.apiVersion) {
    const fault = `${JSON.stringify(manager)} last applied at ${entry.apiVersion}, whose fields may differ from ${kind.apiVersion}`;
    const cure = "Extract at that version, or apply a whole config at this one first.";
    throw new InvalidConfigError(
      `metadata.managedFields[${entries.indexOf(entry)}].apiVersion`,
      printable(`${fault}. ${cure}`),
    );
  }

  // Before 1.22, a main entry can hold status too.
  const fields = entry && kind.status && !subresource ? cut(entry.fields, [fieldStep("status")]) : entry?.fields;
  const others = unionOf(entries.filter((other) => other !== entry).map((other) => other.fields));
  const root = { ...kind.schema, atomic: false };
  const owned = fields
    ? (extractFields(root, object, fields, [], { others, builtIn: !kind.custom }) as JsonObject)
    : {};
  const identity = ["name", "namespace", "uid", "resourceVersion"].flatMap((field): [string, string][] => {
    const value = metaText(object, field);
    return value === undefined ? [] : [[field, value]];
  });
  const blank = blankState(kind, subresource);
  const metadata = { ...Object.fromEntries(identity), ...(owned.metadata as JsonObject | undefined) };
  return createBuilder({
    ...blank,
    value: withoutAccountTwin({ ...blank.value, ...owned, metadata }),
    target: { ...blank.target, extractedEmpty: entry === undefined },
  });
}
