import type { FieldSet } from "../../fieldpath/field-set.js";
import { indexStep, keyStep, valueStep, type Step } from "../../fieldpath/path.js";
import { isObject, member, type Json, type JsonObject } from "../../base/json.js";
import { parseJson } from "../../base/json-text.js";

/** How the items of one list are told apart, going by what the managers have recorded instead of a schema. */
export class RecordedSteps {
  readonly #steps: ReadonlySet<Step>;
  /** One sample for each set of key fields, the largest first. Items that lack an optional key have fewer. */
  readonly #samples: readonly JsonObject[];

  constructor(sets: readonly FieldSet[]) {
    this.#steps = new Set(sets.flatMap((set) => [...set.children.keys()]));
    const keys = [...this.#steps]
      .filter((step) => step[0] === "k")
      .map((step) => parseJson(step.slice(2)))
      .filter(isObject);
    const samples = new Map(keys.map((key) => [JSON.stringify(Object.keys(key)), key]));
    this.#samples = [...samples.values()].sort((a, b) => Object.keys(b).length - Object.keys(a).length);
  }

  get keyFields(): string[] {
    return Object.keys(this.#samples[0] ?? {});
  }

  /** The recorded step of an item or, if nobody owns it, the one that it would have. */
  of(item: Json, index: number): Step {
    const keyed = this.#samples.map((sample) => {
      // A built-in kind does not store a zero value, though it records one in a key.
      const key = Object.entries(sample).map(([name, like]) => [name, member(item, name) ?? zeroLike(like)]);
      return keyStep(Object.fromEntries(key) as JsonObject);
    });
    const candidates = keyed.length > 0 ? keyed : [indexStep(index), valueStep(item)];
    return candidates.find((step) => this.#steps.has(step)) ?? keyed[0] ?? indexStep(index);
  }
}

function zeroLike(value: Json): Json {
  return typeof value === "string" ? "" : typeof value === "boolean" ? false : 0;
}
