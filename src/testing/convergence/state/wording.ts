// Differences, in words.
import { brief } from "../../../base/printable.js";
import { formatPath, type Path } from "../../../fieldpath/path.js";
import { OUTSIDE } from "./ignored.js";
import type { Labels } from "./labels.js";
import type { Secrets } from "./secrets.js";
import type { Difference, Template } from "./template.js";
import type { Tree } from "./tree.js";

export interface Vocabulary {
  readonly labels: Labels;
  readonly secrets: Secrets;
}

/** The first step of the path is an object's key. The result is as `ignore` takes it, but for the object's name. */
export function describePlace([key = "", ...path]: Path, { labels, secrets }: Vocabulary): string {
  const masked = path.map((step) =>
    key === OUTSIDE || step[0] !== "f" ? step.slice(0, 2) + secrets.mask(step.slice(2)) : step,
  );
  const shown = brief(formatPath(masked).replaceAll('["*"]', "[*]"), 200);
  if (key === OUTSIDE) return `${OUTSIDE}${/^[^[]/.test(shown) ? "." : ""}${shown}`;
  return `${labels(key)} ${shown}`.trim();
}

/** `otherwise` names the run that it is compared with, as in `with no crash`. */
export function describeDifference(difference: Difference, otherwise: string, words: Vocabulary): string {
  const place = describePlace(difference.path, words);
  switch (difference.type) {
    case "missing":
      return `${place} is missing, and exists ${otherwise}.`;
    case "extra":
      return `${place} exists, and does not ${otherwise}.`;
    case "unequal":
      return `${place} differs from ${describePlace(difference.other, words)}, and equals it ${otherwise}.`;
    case "value": {
      if (difference.path[0]?.startsWith("Secret ")) return `${place} is not what it is ${otherwise}.`;
      const [actual, expected] = [difference.actual, difference.expected].map((value) => show(value, words.secrets));
      return `${place} is ${actual}, and ${expected} ${otherwise}.`;
    }
  }
}

function show(value: Tree | Template, secrets: Secrets): string {
  if (typeof value !== "string") return "samples" in value ? "a single value" : "an object or a list";
  // Quotes stay where the text could be taken for a number, or for several words.
  return brief(secrets.mask(/^"(?!(true|false|null|[\d.]+)")[\w.:/@-]+"$/.test(value) ? value.slice(1, -1) : value));
}
