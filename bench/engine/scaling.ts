import { integer, keyed, object, string } from "../../src/builder/table.js";
import { readEntries, writeEntries } from "../../src/merge/managed-fields.js";
import { applyIntent, recordUpdate, type Owned } from "../../src/merge/ownership.js";
import type { JsonObject } from "../../src/base/json.js";
import type { Kind } from "../../src/schema/kind.js";
import { ApiError } from "../../src/http/api-error.js";
import { readConflicts } from "../../src/runtime/ownership/conflicts.js";
import { median, type Suite } from "../suite.js";

const [SMALL, LARGE] = [1000, 10_000];
const ROUNDS = 9;

const item = object(() => ({ name: string, value: integer }));
const schema = object(() => ({ spec: object(() => ({ items: keyed(item, "name") })) }));
const kind: Kind = { apiVersion: "example.com/v1", kind: "List", plural: "lists", namespaced: false, schema };

function listOf(indexes: readonly number[], value: (index: number) => number): JsonObject {
  return { spec: { items: indexes.map((index) => ({ name: `item-${index}`, value: value(index) })) } };
}

/** Two managers share a list. One then reverses its order, changes a third of its items and drops another third. */
function workloads(size: number): Record<string, () => unknown> {
  const all = Array.from({ length: size }, (_, index) => index);
  const apply = (live: Owned, intent: JsonObject, manager: string) =>
    applyIntent(kind, live, intent, { manager }, "null");
  const theirs = listOf(
    all.filter((index) => index % 2 === 0),
    () => 0,
  );
  const live = apply(
    apply(
      { object: {}, entries: [] },
      listOf(all, () => 0),
      "ours",
    ),
    theirs,
    "theirs",
  );
  const next = listOf(all.filter((index) => index % 3 > 0).reverse(), (index) => (index % 3) - 1);
  const labelled = { data: Object.fromEntries(all.map((index) => [`key.${index}`, ""])) };
  const causes = all.map((index) => ({
    reason: "FieldManagerConflict",
    message: 'conflict with "a"',
    field: `.data.key.${index}`,
  }));
  const refusal = new ApiError("", { status: 409, reason: "Conflict", causes });
  return {
    apply: () => apply(live, next, "ours"),
    update: () => recordUpdate(kind, live, next, { manager: "editor" }),
    conflicts: () => readConflicts(refusal, labelled),
    FieldsV1: () => readEntries({ metadata: { managedFields: writeEntries(live.entries) } }),
  };
}

/** CPU milliseconds for one run. Each size handles as many items in all, so that both collect as much garbage. */
function cost(work: () => unknown, size: number): number {
  const runs = (2 * LARGE) / size;
  const before = process.cpuUsage();
  for (let run = 0; run < runs; run++) work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / runs;
}

export const scaling: Suite = async function* () {
  const [small, large] = [workloads(SMALL), workloads(LARGE)];
  for (const name of Object.keys(small)) {
    const rounds = Array.from(
      { length: ROUNDS },
      () => [cost(small[name]!, SMALL), cost(large[name]!, LARGE)] as const,
    );
    const [few, many] = [median(rounds.map(([ms]) => ms)), median(rounds.map(([, ms]) => ms))];
    yield {
      name: `${name}: CPU for each item, in a list of 10,000 over one of 1,000`,
      detail: `${few.toFixed(1)} ms for 1,000 items, ${many.toFixed(1)} ms for 10,000; a quadratic cost would give 10`,
      value: many / LARGE / (few / SMALL),
    };
  }
};
