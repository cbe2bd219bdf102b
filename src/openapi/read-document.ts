import { isObject, listMember, member, textMember, type Json } from "../base/json.js";
import { Definitions } from "./definitions.js";
import { nameFault } from "./kind-names.js";
import { readRoot } from "./read-schema.js";
import { throwProblem, type ReadOptions } from "./schema-problem.js";
import type { SourceKind } from "./source-schema.js";

const GVK = "x-kubernetes-group-version-kind";
const GO_DEPRECATION = /(?:^|\s)Deprecated: /;
const OBJECT_PATH = /^\/apis?\/(?:[^/]+\/)??[^/]+\/(namespaces\/\{namespace\}\/)?([^/{]+)\/\{name\}$/;

export function isOpenApiDocument(document: unknown): boolean {
  const versioned = member(document, "openapi") !== undefined || member(document, "swagger") !== undefined;
  return versioned && (isObject(member(document, "paths")) || isObject(member(document, "components")));
}

/** The kinds of an OpenAPI v3 or v2 document that can be applied, which are those that can be patched. */
export function readOpenApiDocument(document: unknown, options: ReadOptions = {}): SourceKind[] {
  const { select, report = throwProblem } = options;
  const definitions = new Definitions(document, report);
  const roots = rootsByKind(definitions);
  const paths = member(document, "paths");
  const kinds = new Map<string, SourceKind>();
  for (const [path, operations] of Object.entries(isObject(paths) ? paths : {})) {
    const [, namespace, plural] = OBJECT_PATH.exec(path) ?? [];
    const gvk = member(member(operations, "patch"), GVK);
    if (plural === undefined || gvk === undefined) continue;
    const { group, version, kind, apiVersion, id } = identify(gvk);
    if (select?.(apiVersion, kind) === false || kinds.has(id)) continue;
    const root = roots.get(id);
    const fault =
      (group === "" ? undefined : nameFault("group", group)) ??
      nameFault("version", version) ??
      nameFault("kind", kind) ??
      nameFault("plural", plural);
    if (fault !== undefined || !root) {
      report({ path: ["paths", path, "patch", GVK], message: `${path}: ${fault ?? `no schema is marked as ${id}.`}` });
      continue;
    }
    const [name, raw] = root;
    // A server names a CRD's schema after its group, and any other after its Go package.
    const custom = name === [...group.split(".").reverse(), version, kind].join(".");
    const schema = readRoot(raw, definitions.placeOf(name), { ...definitions.context, custom });
    const has = (subresource: string): boolean => isObject(member(member(paths, `${path}/${subresource}`), "patch"));
    kinds.set(id, {
      apiVersion,
      kind,
      plural,
      namespaced: namespace !== undefined,
      ...(custom && { custom }),
      ...(has("status") && { status: true }),
      ...(has("scale") && { scale: true }),
      ...(!custom && GO_DEPRECATION.test(schema.description ?? "") && { deprecated: "" }),
      // A server publishes no fields for a CRD whose root is free-form, or whose schema is not structural.
      schema: { ...schema, name, ...(custom && member(raw, "properties") === undefined && { open: true }) },
    });
  }
  definitions.finish();
  return [...kinds.values()];
}

function rootsByKind(definitions: Definitions): Map<string, [name: string, raw: Json]> {
  const roots = new Map<string, [string, Json]>();
  for (const entry of definitions.entries()) {
    for (const gvk of listMember(entry[1], GVK)) roots.set(identify(gvk).id, entry);
  }
  return roots;
}

function identify(gvk: Json): Record<"group" | "version" | "kind" | "apiVersion" | "id", string> {
  const [group, version, kind] = [textMember(gvk, "group"), textMember(gvk, "version"), textMember(gvk, "kind")];
  const apiVersion = group ? `${group}/${version}` : version;
  return { group, version, kind, apiVersion, id: `${apiVersion} ${kind}` };
}
