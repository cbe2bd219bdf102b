import { metaList } from "../../../merge/metadata.js";
import { member, textMember, type Json, type JsonObject } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import type { Kind } from "../../../schema/kind.js";
import { ownerReferenceSchema } from "../../../schema/object-meta.js";
import { forbiddenChange, invalidValue, required, tooLong, type Cause } from "../refusal.js";
import { isDeleting, metaMap, metaText } from "./metadata.js";

const SUBDOMAIN = String.raw`[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*`;
const WORD = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const IS_SUBDOMAIN = new RegExp(`^${SUBDOMAIN}$`);
const IS_WORD = new RegExp(`^${WORD}$`);
const ENDS = "and must start and end with an alphanumeric character";
const WORD_RULE = `consist of alphanumeric characters, '-', '_' or '.', ${ENDS}`;
const MAX_ANNOTATIONS = 262_144;

/** The faults that a server finds in the metadata of any kind. `old` is the stored object, if there is one. */
export function metadataFaults(kind: Kind, object: JsonObject, old: JsonObject | undefined): Cause[] {
  return [
    ...(old ? changeFaults(object, old) : nameFaults(kind, metaText(object, "name"))),
    ...Object.entries(metaMap(object, "labels")).flatMap(labelFaults),
    ...annotationFaults(metaMap(object, "annotations")),
    ...controllerFaults(metaList(object, "ownerReferences")),
  ];
}

function nameFaults(kind: Kind, name: string): Cause[] {
  const field = "metadata.name";
  if (!name) return [required(field, "name or generateName is required")];
  // Some other built-in kinds, such as Role, take almost any name.
  if (!kind.custom && (!/^(apps\/|batch\/|v1$)/.test(kind.apiVersion) || kind.kind === "Event")) return [];
  if (name.length > 253) return [invalidValue(field, JSON.stringify(name), "must be no more than 253 characters")];
  if (IS_SUBDOMAIN.test(name)) return [];
  const rule = `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', ${ENDS}`;
  return [invalidValue(field, JSON.stringify(name), rule + example("'example.com'", SUBDOMAIN))];
}

function labelFaults([key, given]: [string, Json]): Cause[] {
  const fault = (text: string, rule: string): Cause => invalidValue("metadata.labels", JSON.stringify(text), rule);
  const [name, value] = [key.slice(key.indexOf("/") + 1), typeof given === "string" ? given : ""];
  const faults: Cause[] = [];
  if (name.length > 63) faults.push(fault(key, "name part must be no more than 63 characters"));
  else if (!IS_WORD.test(name)) {
    faults.push(fault(key, `name part must ${WORD_RULE}${example("'MyName',  or 'my.name',  or '123-abc'", WORD)}`));
  }
  if (value.length > 63) faults.push(fault(value, "must be no more than 63 characters"));
  else if (value && !IS_WORD.test(value)) {
    const hint = example("'MyValue',  or 'my_value',  or '12345'", `(${WORD})?`);
    faults.push(fault(value, `a valid label must be an empty string or ${WORD_RULE}${hint}`));
  }
  return faults;
}

function example(samples: string, pattern: string): string {
  return ` (e.g. ${samples}, regex used for validation is '${pattern}')`;
}

function annotationFaults(annotations: JsonObject): Cause[] {
  const text = Object.entries(annotations).flatMap(([key, value]) => [key, typeof value === "string" ? value : ""]);
  return Buffer.byteLength(text.join("")) > MAX_ANNOTATIONS ? [tooLong("metadata.annotations", MAX_ANNOTATIONS)] : [];
}

function controllerFaults(references: readonly Json[]): Cause[] {
  const [first, ...others] = references
    .filter((reference) => member(reference, "controller") === true)
    .map((reference) => ["kind", "name"].map((key) => textMember(reference, key)).join("/"));
  const shown = JSON.stringify(references, [...ownerReferenceSchema.fields().keys()]);
  return others.map((other) => {
    const rule = `Only one reference can have Controller set to true. Found "true" in references for ${first} and ${other}`;
    return invalidValue("metadata.ownerReferences", shown, rule);
  });
}

function changeFaults(object: JsonObject, old: JsonObject): Cause[] {
  const faults = ["uid", "deletionTimestamp"]
    .filter((key) => metaText(object, key) !== metaText(old, key))
    .map((key) => invalidValue(`metadata.${key}`, JSON.stringify(metaText(object, key)), "field is immutable"));
  const added = metaList(object, "finalizers").filter((name) => !metaList(old, "finalizers").includes(name));
  if (added.length === 0 || !isDeleting(old)) return faults;
  const names = added.map((name) => stringifyJson(name)).sort();
  const problem = `no new finalizers can be added if the object is being deleted, found new finalizers []string{${names.join(", ")}}`;
  return [forbiddenChange("metadata.finalizers", problem), ...faults];
}
