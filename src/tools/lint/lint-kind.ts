import type { RuleName } from "../../generator/config/lint-rules.js";
import type { LintSettings } from "../../generator/config/options.js";
import { wildcards } from "../../generator/loader/kind-filter.js";
import { documentPath, fieldName, fieldPath, type Place } from "../../openapi/place.js";
import type { SourceKind, SourceList, SourceSchema } from "../../openapi/source-schema.js";
import { structuralFaults } from "../../openapi/structural.js";
import { isAtomic } from "../../schema/schema.js";
import { lossesOf } from "../version-losses.js";
import { isFixable, type Remark, type Site } from "./finding.js";
import { isSoundKey, naturalKey, obstacleToKey } from "./list-keys.js";
import { misreadWords, type TextAt } from "./misread-words.js";

/** What lies around a schema. */
interface Surroundings {
  /** From the root down to the parent. */
  readonly parents: readonly SourceSchema[];
  /** The outermost parent that is owned whole. */
  readonly atomic?: SourceSchema | undefined;
  /** The same, once `--fix` has done its work. */
  readonly staysAtomic?: SourceSchema | undefined;
  /** A parent is atomic by its author's choice, so there is nothing to share. */
  readonly sealed?: boolean;
}

/** Runs every rule on one version of a custom kind. */
export function lintKind(kind: SourceKind, isOff: IsOff, textAt: TextAt): Site[] {
  const sites: Site[] = [];
  const names = { apiVersion: kind.apiVersion, kind: kind.kind };
  const report = (place: Place | undefined, remark: Omit<Remark, "path">, below?: string): Site | undefined => {
    if (!place) return undefined;
    const path = below ?? fieldPath(place);
    if (isOff(remark.rule, kind.kind, path)) return undefined;
    sites.push({ ...remark, path, ...names, at: documentPath(place) });
    return sites.at(-1);
  };

  /** Returns whether `--fix` makes the list granular. */
  const checkList = (list: SourceList, around: Surroundings): boolean => {
    const { items } = list;
    if (list.set && (items.type === "object" || items.type === "map" || items.type === "list")) {
      const kubebuilder = items.type === "object" ? listMarkers(naturalKey(list) ?? "KEY") : ["+listType=atomic"];
      const message = `is a set of ${items.type === "list" ? "lists" : "objects"}`;
      report(list.place, { rule: "set-of-objects", message, kubebuilder });
    }
    if (items.type !== "object") return false;
    for (const key of list.keys?.filter((each) => !isSoundKey(items, each)) ?? []) {
      const field = items.fields().get(key);
      const message = `is a list key, but is ${field?.nullable ? "nullable" : "neither required nor defaulted"}`;
      report(field?.place, { rule: "optional-list-key", message, kubebuilder: ["+required"] });
    }
    const key = isAtomic(list) && !isMarked(list) && !around.sealed ? naturalKey(list) : undefined;
    if (key === undefined) return false;
    // Its name and not its path, so that findings of one shape read alike and can be grouped.
    const holder = around.staysAtomic?.place && fieldName(around.staysAtomic.place);
    const reason =
      obstacleToKey(kind, list, items, key, around.parents) ??
      (holder && `it gains nothing while ${holder}, which holds it, is atomic`);
    const remark = { message: `has the natural key ${key} but no list type`, kubebuilder: listMarkers(key), key };
    const site = report(list.place, { rule: "unkeyed-list", ...remark, ...(reason && { reason }) });
    return site !== undefined && isFixable(site);
  };

  const visit = (schema: SourceSchema, around: Surroundings): void => {
    // The rest are Kubernetes' own types, which a CRD's author cannot change.
    if (!schema.place || (schema.type === "object" && schema.definition)) return;
    for (const message of misreadWords(schema, textAt)) {
      report(schema.place, { rule: "unquoted-word", message, kubebuilder: [] });
    }
    if (around.atomic?.place && schema.default !== undefined && schema.place.keys[0] === "properties") {
      report(schema.place, {
        rule: "default-in-atomic",
        message: `has a default inside an atomic ${around.atomic.type === "list" ? "list" : "object"}`,
        kubebuilder: granularMarkers(around.atomic),
        default: schema.default,
        atomic: fieldPath(around.atomic.place),
      });
    }
    const children = childrenOf(schema);
    if (children.length === 0) return;
    const willBeKeyed = schema.type === "list" && checkList(schema, around);
    const whole = isAtomic(schema) || (schema.type === "list" && schema.set) ? schema : undefined;
    const within: Surroundings = {
      parents: [...around.parents, schema],
      atomic: around.atomic ?? whole,
      staysAtomic: around.staysAtomic ?? (willBeKeyed ? undefined : whole),
      sealed: around.sealed === true || (whole !== undefined && isMarked(whole)),
    };
    for (const child of children) visit(child, within);
  };

  visit(kind.schema, { parents: [] });
  for (const { path, place, message, erased } of lossesOf(kind)) {
    report(place, { rule: erased ? "erased-by-version" : "not-stored", message, kubebuilder: [] }, path);
  }
  if (!kind.status) {
    report(kind.schema.fields().get("status")?.place, {
      rule: "status-without-subresource",
      message: "is declared, but the version has no status subresource",
      kubebuilder: ["+kubebuilder:subresource:status"],
    });
  }
  for (const { path: at, field: path, complaint: message } of structuralFaults(kind)) {
    const rule = "not-structural";
    if (!isOff(rule, kind.kind, path)) sites.push({ rule, message, kubebuilder: [], path, ...names, at });
  }
  return sites;
}

function childrenOf(schema: SourceSchema): SourceSchema[] {
  if (schema.type === "object") return [...schema.fields().values()];
  if (schema.type === "list") return [schema.items];
  return schema.type === "map" ? [schema.values] : [];
}

function isMarked({ node }: SourceSchema): boolean {
  return Boolean(node?.["x-kubernetes-list-type"] ?? node?.["x-kubernetes-map-type"]);
}

function listMarkers(key: string): string[] {
  return ["+listType=map", `+listMapKey=${key}`];
}

function granularMarkers(schema: SourceSchema): string[] {
  if (schema.type === "list") return listMarkers(naturalKey(schema) ?? "KEY");
  return [schema.type === "map" ? "+mapType=granular" : "+structType=granular"];
}

export type IsOff = (rule: RuleName, kind: string, path: string) => boolean;

/** An entry of `ignore` holds where all that it names matches. A path covers what lies beneath it. */
export function turnedOff({ disable = [], ignore = [] }: LintSettings): IsOff {
  const entries = ignore.map(({ path = "*", kind = "*", rules }) => ({
    rules,
    kinds: new RegExp(`^${wildcards(kind)}$`, "i"),
    paths: new RegExp(`^${path.replace(/^\./, "").split("[*]").map(wildcards).join("\\[\\*\\]")}(?:$|[.[])`, "s"),
  }));
  return (rule, kind, path) =>
    disable.includes(rule) ||
    entries.some(({ rules, kinds, paths }) => (rules?.includes(rule) ?? true) && kinds.test(kind) && paths.test(path));
}
