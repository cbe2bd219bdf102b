// The defaults that depend on other fields in more than one step.
import { isObject, listMember, textMember, type Json, type JsonObject } from "../base/json.js";
import type { Derive } from "./field.js";

/** `[registry/]path[:tag][@digest]`, in its usual forms only. */
const IMAGE =
  /^(?:[a-z\d]+(?:[.-][a-z\d]+)*:\d+\/)?[a-z\d]+(?:[._/-][a-z\d]+)*(?::(\w[\w.-]{0,127}))?(@sha256:[\da-f]{64})?$/;

/** What no server can parse: a stray character, or a last part that is too long. */
const NO_IMAGE = /[^\w.:/@+[\]-]|(?:^|\/)[^/:@]{256}[^/]*$/;

/** Undefined for a name that a server may fail to parse. */
function pullPolicy(image: string): string | undefined {
  if (image === "" || NO_IMAGE.test(image)) return "IfNotPresent";
  const match = image.length < 200 && !/^[\da-f]{64}$/.test(image) && IMAGE.exec(image);
  if (!match) return undefined;
  const [, tag, digest] = match;
  return tag === "latest" || (!tag && !digest) ? "Always" : "IfNotPresent";
}

export const containerPullPolicy: Derive = (container) => pullPolicy(textMember(container, "image"));

export const emptyDirIfNoSource: Derive = (_, sent) =>
  Object.keys(sent).every((key) => key === "name") ? {} : undefined;

export const policyTypes: Derive = (spec) =>
  listMember(spec, "egress").length > 0 ? ["Ingress", "Egress"] : ["Ingress"];

/** A container's limits are filled in resource by resource. The first of these fields that has one wins. */
export function limitsFrom(...fields: string[]): Derive {
  return (item) => {
    const sources = item.type === "Container" ? fields : fields.slice(0, 1);
    const entries = sources.toReversed().flatMap((name) => (isObject(item[name]) ? Object.entries(item[name]) : []));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
}

const policy = (type: string, value: number): Json => ({ type, value, periodSeconds: 15 });

function scalingRules(field: string, defaults: JsonObject): Derive {
  return (_, sent) => ({ selectPolicy: "Max", ...defaults, ...(isObject(sent[field]) && withoutNulls(sent[field])) });
}

function withoutNulls(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
}

export const scaleUp = scalingRules("scaleUp", {
  stabilizationWindowSeconds: 0,
  policies: [policy("Pods", 4), policy("Percent", 100)],
});

export const scaleDown = scalingRules("scaleDown", { policies: [policy("Percent", 100)] });

export const cpuMetric: Json = [
  { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } } },
];
