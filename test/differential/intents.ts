import { extract, InvalidConfigError, unstructured, type Applicable, type KindConstructor } from "gen-applyconfig";
import type { RawReply } from "../support/raw-request.js";
import { struct, type Menu } from "./menu.js";
import type { Random } from "./random.js";
import type { Subject } from "./subject.js";
import { mutate, randomValue, type Taste } from "./values.js";

export type Manifest = RawReply["body"];

export interface Intent {
  readonly manager: string;
  readonly subresource: "" | "/status";
  readonly manifest: Manifest;
}

/** An intent in the form that an applier takes. */
export interface Config extends Omit<Intent, "manifest"> {
  readonly builder: Applicable;
}

/** What several managers apply to one object. */
export class Intents {
  /** Oldest first. */
  readonly all: Intent[] = [];
  readonly #subject: Subject;
  readonly #random: Random;
  readonly #metadata: { name: string; namespace: string };

  constructor(subject: Subject, random: Random, metadata: { name: string; namespace: string }) {
    this.#subject = subject;
    this.#random = random;
    this.#metadata = metadata;
  }

  /** Mostly a small change to what this manager or another applied last. */
  next(manager: string, subresource: Intent["subresource"]): Intent {
    const random = this.#random;
    const taste: Taste = { random, nulls: random.chance(0.25) ? 0.1 : 0, duplicates: 0.01 };
    const menu = this.menu(subresource);
    const earlier = this.all.filter((intent) => intent.subresource === subresource);
    const own = earlier.findLast((intent) => intent.manager === manager);
    let manifest = (own && random.chance(0.8) ? own : random.pick([...earlier, undefined]))?.manifest;
    if (!manifest) manifest = randomValue(menu, taste);
    else for (let edits = random.pick([0, 1, 1, 1, 2, 3]); edits > 0; edits--) manifest = mutate(menu, manifest, taste);
    const intent = { manager, subresource, manifest: this.identified(manifest) };
    this.all.push(intent);
    return intent;
  }

  /** Now and then a write holds what its endpoint ignores. */
  menu(subresource: Intent["subresource"]): Menu {
    const { menu, constructor } = this.#subject;
    const { status, metadata, ...content } = menu.properties!;
    if (this.#random.chance(0.08)) return menu;
    if (subresource) return struct({ status: status! }, "status");
    const others = {
      ...(this.#random.chance(0.4) && { metadata }),
      ...(!constructor["~kind"].status && status && { status }),
    };
    return struct({ ...content, ...others }, ...(content.spec ? ["spec"] : []));
  }

  identified(content: Manifest): Manifest {
    const { apiVersion, kind } = this.#subject.constructor;
    return { ...content, apiVersion, kind, metadata: { ...content.metadata, ...this.#metadata } };
  }
}

/** Undefined if no builder can hold the intent. */
export function configOf(
  kind: Manifest,
  { manager, subresource, manifest }: Intent,
  typed: boolean,
): Config | undefined {
  const { name, namespace } = manifest.metadata;
  return ifValid(() => {
    if (subresource) return { manager, subresource, builder: kind.status(name, namespace).merge(manifest) };
    return { manager, subresource, builder: typed ? kind.from(manifest) : unstructured(manifest) };
  });
}

export function extractedConfig(kind: KindConstructor, live: Manifest, manager: string): Config | undefined {
  return ifValid(() => ({ manager, subresource: "", builder: extract(kind, live, { fieldManager: manager }) }));
}

function ifValid(build: () => Config): Config | undefined {
  try {
    return build();
  } catch (error) {
    if (error instanceof InvalidConfigError) return undefined;
    throw error;
  }
}
