import { brief } from "../../base/printable.js";
import { splitDefinitionName } from "../model/module-paths.js";
import type { SourceObject, SourceSchema } from "../model/type-model.js";
import { canonicalJson } from "../../base/json.js";
import { prose } from "./comments.js";

const LONGEST_DEFAULT = 200;

/** How a field merges, and its default. */
export function fieldFacts(schema: SourceSchema): string {
  const rule = mergeRule(schema);
  if (schema.default === undefined) return rule;
  return `${rule}${rule && " "}Default: ${code(brief(canonicalJson(schema.default), LONGEST_DEFAULT))}.`;
}

function mergeRule(schema: SourceSchema): string {
  switch (schema.type) {
    case "list":
      if (schema.keys) return `Keyed list: items merge by ${schema.keys.map(code).join(" and ")}.`;
      return schema.set ? "Set: adds the members that are not present." : "Atomic list: replaced and owned whole.";
    case "map":
      return schema.atomic ? "Atomic map: replaced and owned whole." : "Map: entries merge, each owned on its own.";
    case "object":
      return schema.atomic
        ? "Atomic object: owned whole. A config replaces it; a callback edits it."
        : "Object: owned field by field. A config merges into it; a callback edits it.";
    case "any":
      return schema.atomic ? "Atomic: replaced and owned whole." : "";
    default:
      return "";
  }
}

export function code(text: string): string {
  return `\`${prose(text)}\``;
}

/** The API reference of one of Kubernetes' own types, at an address that holds for every release. */
export function referenceLink({ name = "" }: SourceObject): string | undefined {
  if (!/^io\.k8s\.(?:api|apimachinery|apiextensions-apiserver|kube-aggregator)\.[A-Za-z0-9.]+$/.test(name))
    return undefined;
  const { goPackage, shortName } = splitDefinitionName(name);
  return `@see https://pkg.go.dev/k8s.io/${goPackage.slice("io.k8s.".length).replaceAll(".", "/")}#${shortName}`;
}
