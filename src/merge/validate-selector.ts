// Elsewhere, an `undefined` that is left out sets less. In a selector it selects more, and often everything.
import { isEmpty, type JsonObject } from "../base/json.js";
import { fieldStep, refuse, type Path } from "../fieldpath/path.js";

/** No schema marks selectors, so they are known by the names that Kubernetes' conventions give them. */
const SELECTOR_STEP = /[sS]elector(s|Labels)?$|^f:match(ing)?[A-Z_]/;

/** Whether a field of the object at `parent` is one that a selector selects by. It may be unset while another is given. */
export function isCriteria(parent: Path, field: string): boolean {
  return /^match(Labels|Expressions)$/.test(field) || /selector$/i.test(parent.at(-1) ?? "");
}

/** Checks a map's or a free-form object's entry that is `undefined`. */
export function checkUnsetEntry(parent: Path, key: string): void {
  if (!parent.some((step) => SELECTOR_STEP.test(step))) return;
  refuse([...parent, fieldStep(key)], "undefined in a selector, which would select more without it. Give it a value.");
}

/** Checks a selector that was given `undefined` for some of its criteria. */
export function checkUnsetCriteria(selector: JsonObject, path: Path, field: string): void {
  if (!Object.values(selector).every(isEmpty)) return;
  refuse([...path, fieldStep(field)], "undefined, so the selector may select everything. If you mean that, pass {}.");
}
