import { text, type Check } from "../../../base/arguments.js";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { parsePath } from "../../../fieldpath/parse-path.js";
import { fieldStep, type Path, type Step } from "../../../fieldpath/path.js";

/** Stands for the model of other systems wherever a kind or an object would be named. */
export const OUTSIDE = "outside";

/** Any item or member. */
export const ANY_STEP = fieldStep("*");

/** A path that is not compared: in one kind, in `outside`, or else in every object. */
export interface Ignored {
  readonly within: string | undefined;
  readonly path: Path;
}

export const readIgnored: Check<Ignored> = (value, place) => {
  const [, within, rest = ""] = /^([A-Z][\w.-]*(?= |$)|outside\b)? ?(.*)$/s.exec(text(value, place)) ?? [];
  const path = rest === "" ? [] : parsePath(rest.replaceAll("[*]", '["*"]'));
  if (path && (within !== undefined || path.length > 0)) return { within, path };
  throw new InvalidConfigError(place, 'expected a path, as in "status.checkedAt" or "Website spec.ports[*].name".');
};

export function ignoredIn(ignored: readonly Ignored[], kind: string): Path[] {
  return ignored.flatMap(({ within, path }) => (within === kind || (!within && kind !== OUTSIDE) ? [path] : []));
}

/** What is left of the paths after one step. An empty one means that all there is ignored. */
export function ignoredBelow(paths: readonly Path[], step: Step): readonly Path[] {
  if (paths.length === 0) return paths;
  return paths.flatMap(([first, ...rest]) => (first === step || first === ANY_STEP ? [rest] : []));
}
