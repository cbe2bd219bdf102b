// Sends the same objects, and changes to them, to the fake and to a real server, and compares the replies.
import { isDeepStrictEqual } from "node:util";
import type { Random } from "../differential/random.js";
import type { RawReply, Send } from "../support/raw-request.js";
import { APPLY, contentOf, ownersOf } from "./servers.js";

type Value = RawReply["body"];
type Path = readonly (string | number)[];

export interface Change {
  readonly label: string;
  readonly object: Value;
}

/** What may take the place of a value. Most of these are invalid in most places. */
function substitutes(value: Value): Value[] {
  if (typeof value === "string") return ["", "Not Valid!", "1.a", "other", "a/b", "x".repeat(300), 1];
  if (typeof value === "number") return [0, -1, 70_000, 2 ** 31, 1.5, "a"];
  if (typeof value === "boolean") return [!value];
  if (Array.isArray(value)) return [[], [...value, ...value.slice(0, 1)]];
  const [[key, first] = ["key", "a"], ...rest] = Object.entries(value ?? {});
  return [{}, Object.fromEntries([[`${key}/Not Valid!`, first], ...rest])];
}

function replaced(parent: Value, [step, ...rest]: Path, value: Value): Value {
  if (step === undefined) return value;
  const child = replaced(parent[step], rest, value);
  if (!Array.isArray(parent)) return { ...parent, [step]: child };
  return child === undefined ? parent.toSpliced(Number(step), 1) : parent.with(Number(step), child);
}

/** What says where a request goes. */
const FIXED = /^(apiVersion|kind|metadata|metadata\.namespace)$/;

/** Every object that differs from this one in one place, where a value is dropped or replaced. */
export function changesOf(object: Value): Change[] {
  const within = (parent: Value, above: Path): Change[] =>
    Object.entries(typeof parent === "object" ? (parent ?? {}) : {}).flatMap(([step, value]) => {
      const path = [...above, step];
      const own = FIXED.test(path.join(".")) ? [] : [undefined, ...substitutes(value)];
      const changes = own.map((substitute) => ({
        label: `${path.join(".")} = ${JSON.stringify(substitute)?.slice(0, 40)}`,
        get object() {
          return replaced(object, path, substitute);
        },
      }));
      return [...changes, ...within(value, path)];
    });
  return within(object, []);
}

/** Without what each server picks for itself, and without `null`s, which only a real one writes for absent fields. */
function comparable(object: Value, isBuiltIn: boolean): Value {
  const text = JSON.stringify(contentOf(object), (key, value) => {
    if (!isBuiltIn) return value;
    if (/^(clusterIPs?|nodePort|healthCheckNodePort|lastPhaseTransitionTime)$/.test(key) && value) {
      return String(value) === "None" ? value : "picked";
    }
    return value ?? undefined;
  });
  return { ...JSON.parse(text.replaceAll(object.metadata.uid, "uid")), owners: ownersOf(object) };
}

function firstDifference(fake: Value, real: Value, path = ""): string {
  const key = [fake, real].every((side) => typeof side === "object" && side !== null)
    ? Object.keys({ ...fake, ...real }).find((name) => !isDeepStrictEqual(fake[name], real[name]))
    : undefined;
  if (key !== undefined) return firstDifference(fake[key], real[key], `${path}.${key}`);
  return `${path} is ${JSON.stringify(fake)}, not ${JSON.stringify(real)}`;
}

export interface Sample {
  readonly label: string;
  readonly object: Value;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly isBuiltIn: boolean;
}

export class Agreement {
  /** Requests with unchanged objects and with changed ones: how many, how many a server refused, how many agreed. */
  readonly counts = {
    objects: { sent: 0, refused: 0, agreed: 0 },
    changes: { sent: 0, refused: 0, agreed: 0 },
  };
  /** The fake refused what a server took. */
  readonly wrongRefusals: string[] = [];
  readonly wrongValues: string[] = [];
  /** The fake took what a server refused, with the server's reason. */
  readonly missedRefusals: { label: string; kind: string; causes: { field?: string; message: string }[] }[] = [];
  readonly #servers: readonly [fake: Send, real: Send];

  constructor(fake: Send, real: Send) {
    this.#servers = [fake, real];
  }

  /** Tries the object and each change as a create, as an apply that creates, or as an apply over the object. */
  async try(sample: Sample, changes: readonly Change[], random: Random): Promise<void> {
    const { object, plural, namespaced } = sample;
    const root = `${object.apiVersion === "v1" ? "/api" : "/apis"}/${object.apiVersion}`;
    const collection = `${root}${namespaced ? `/namespaces/${object.metadata.namespace ?? "default"}` : ""}/${plural}`;
    const path = `${collection}/${object.metadata.name}`;
    const query = "?fieldManager=test&dryRun=All";
    const ways = changes.map(({ label }) => (label.startsWith("metadata.name ") ? 0 : random.below(3)));
    const tryChanges = (way: number, title: string, method: string, target: string, type?: string) =>
      Promise.all(
        changes
          .filter((_, index) => ways[index] === way)
          .map(({ label, object: body }) =>
            this.#compare("changes", sample, `${title} ${label}`, [method, target + query, body, type]),
          ),
      );

    await this.#compare("objects", sample, "create", ["POST", collection + query, object]);
    await tryChanges(0, "create", "POST", collection);
    await tryChanges(1, "first apply", "PATCH", path, APPLY);
    if (await this.#compare("objects", sample, "apply", ["PATCH", `${path}?fieldManager=test`, object, APPLY])) {
      await tryChanges(2, "second apply", "PATCH", path, APPLY);
    }
  }

  /** Whether both took it. */
  async #compare(sort: "objects" | "changes", sample: Sample, title: string, request: Parameters<Send>) {
    const [fake, real] = (await Promise.all(this.#servers.map((send) => send(...request)))) as [RawReply, RawReply];
    const [label, counts] = [`${sample.label}, ${title}`, this.counts[sort]];
    counts.sent++;
    if (real.status >= 300) counts.refused++;
    if (fake.status >= 300) {
      if (real.status >= 300) counts.agreed++;
      else this.wrongRefusals.push(`${label}: ${fake.body.message}`);
    } else if (real.status >= 300) {
      const causes = real.body.details?.causes ?? [{ message: real.body.message }];
      this.missedRefusals.push({ label, kind: sample.object.kind, causes });
    } else {
      const [ours, theirs] = [fake, real].map(({ body }) => comparable(body, sample.isBuiltIn));
      if (isDeepStrictEqual(ours, theirs)) counts.agreed++;
      else this.wrongValues.push(`${label}: ${firstDifference(ours, theirs)}`);
    }
    return fake.status < 300 && real.status < 300;
  }

  get summary(): string {
    const rates = Object.entries(this.counts).map(
      ([sort, { sent, refused, agreed }]) => `${sort}: ${agreed} of ${sent} agree; a server refused ${refused}`,
    );
    const faults = `${this.missedRefusals.length} missed refusals, ${this.wrongRefusals.length} wrong ones, ${this.wrongValues.length} wrong values`;
    return [...rates, faults].join(". ");
  }
}
