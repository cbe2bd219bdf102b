import { callback } from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import type { ClusterObject } from "../builder/resource-types.js";
import { groupKindOf } from "../cluster/identity.js";
import { splitApiVersion } from "../schema/kind.js";
import * as checks from "./checks.js";
import { ControlLoop, type LoopParts } from "./loop/control-loop.js";
import { SharedObjects } from "./loop/shared-objects.js";
import { watchOther, watchOwnersAndChildren, type Watched } from "./loop/triggers.js";
import { keyOf, nameIn, type AnyKind } from "./objects.js";
import type { Controller, ObjectName } from "./types.js";

/** An operator's controllers, one for each kind. */
export class Controllers {
  readonly loops: ControlLoop[] = [];
  readonly #parts: LoopParts;
  readonly #kinds: AnyKind[] = [];
  #isClosed = false;

  constructor(parts: Omit<LoopParts, "ownerKinds" | "shared">) {
    const wake = (owner: string): void => {
      const [loop, name] = this.#find(owner);
      loop?.wake(keyOf(name), { type: "requeue" });
    };
    const shared = new SharedObjects({ exists: (owner) => this.#exists(owner), wake });
    this.#parts = { ...parts, ownerKinds: this.#kinds, shared };
  }

  add(given: unknown, givenOptions: unknown): Controller<ClusterObject> {
    const kind = checks.kindArgument(given, "kind");
    const options = checks.controllerOptions(givenOptions, "");
    this.#refuseIfClosed("control");
    if (this.#kinds.some((other) => groupKindOf(other) === groupKindOf(kind))) {
      const problem = `${kind.kind} has a controller already. Two would delete each other's children.`;
      throw new InvalidConfigError("kind", problem);
    }
    const isNameTaken = this.#kinds.some((other) => other.kind === kind.kind);
    const name = (isNameTaken ? groupKindOf(kind) : kind.kind).toLowerCase();
    const loop = new ControlLoop(this.#parts, name, kind, this.#parts.inspector?.wrap(options) ?? options);
    watchOwnersAndChildren(this.#parts, loop);
    this.#kinds.push(kind);
    this.loops.push(loop);
    return this.#controllerFor(loop);
  }

  /** The cache watches only what it is told before it starts. */
  close(): void {
    this.#isClosed = true;
  }

  /** Nothing would notice whether such a kind is served. */
  refuseUnused(optional: readonly AnyKind[]): void {
    const unused = optional.find((kind) => !this.loops.some((loop) => loop.uses(kind)));
    if (!unused) return;
    const problem = `no controller uses ${unused.kind} in ${unused.apiVersion}.`;
    throw new InvalidConfigError("optional", `${problem} Name it in "owns" or "reads" too.`);
  }

  total(count: (loop: ControlLoop) => number): number {
    return this.loops.reduce((sum, loop) => sum + count(loop), 0);
  }

  /** An optional kind has come or gone. */
  kindChanged(kind: AnyKind): void {
    const name = `${kind.plural}.${splitApiVersion(kind.apiVersion).group}`;
    for (const loop of this.loops) loop.kindChanged(kind, { type: "changed", kind: "CustomResourceDefinition", name });
  }

  #controllerFor(loop: ControlLoop): Controller<ClusterObject> {
    const controller: Controller<ClusterObject> = {
      watches: (watched, affected, options) => {
        const wish = {
          kind: checks.kindArgument(watched, "kind"),
          affected: callback(affected, "affected") as Watched["affected"],
          selector: checks.watchesOptions(options, "").labelSelector ?? "",
        };
        this.#refuseIfClosed("watches");
        watchOther(this.#parts, loop, wish);
        return controller;
      },
      enqueue: (object) => {
        const { kind, namespaced } = loop.kind;
        const { name, namespace } = checks.objectName(object, "object");
        if (namespaced && !namespace) throw new InvalidConfigError("object.namespace", `a ${kind} has one.`);
        loop.wake(keyOf({ name, namespace: namespaced ? namespace : undefined }), { type: "enqueue" });
      },
    };
    return controller;
  }

  #refuseIfClosed(method: string): void {
    if (this.#isClosed) throw new InvalidConfigError("", `Call ${method} before start.`);
  }

  /** `owner` is as in `Website.web.example.com/prod/blog`. */
  #find(owner: string): [ControlLoop | undefined, ObjectName] {
    const [groupKind, ...key] = owner.split("/");
    return [this.loops.find(({ kind }) => groupKindOf(kind) === groupKind), nameIn(key.join("/"))];
  }

  #exists(owner: string): boolean | undefined {
    const [loop, name] = this.#find(owner);
    // A kind that is no longer controlled has no use for its fields.
    const found = loop ? this.#parts.cache.lookUp(loop.kind, name) : null;
    return found === undefined ? undefined : found !== null;
  }
}
