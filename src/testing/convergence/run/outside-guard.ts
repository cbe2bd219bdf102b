// A process that has crashed does nothing more, but a function that is under way cannot be stopped. So each process sees
// the model of other systems through proxies, which go dead with it.
import { types } from "node:util";
import { isPromise } from "../../../base/arguments.js";

export interface Guard {
  isAlive(): boolean;
  /** Something has been called or set, as in `add`. A call that goes on comes with its promise. */
  touched(name: string, pending?: Promise<unknown>): void;
}

/** A dead call gives a promise that never settles. Code that does not await it may loop, and is stopped by an error. */
const MOST_DEAD_USES = 1000;

const originals = new WeakMap<object, object>();

export function guardOutside(outside: unknown, guard: Guard): unknown {
  const proxies = new WeakMap<object, object>();
  let deadUses = 0;
  let lastName = "";
  const isAlive = (): boolean => {
    if (guard.isAlive()) return true;
    if (++deadUses > MOST_DEAD_USES) throw new Error("This operator has crashed, in a simulation.");
    return false;
  };
  const change = (key: PropertyKey, act: () => boolean): boolean => {
    if (!isAlive()) return true;
    const isDone = act();
    guard.touched(String(key));
    return isDone;
  };

  const handler: ProxyHandler<object> = {
    get(target, key) {
      isAlive();
      lastName = String(key);
      const value: unknown = Reflect.get(target, key);
      // A proxy may not stand in for what can never change.
      return key === "constructor" || key === "prototype" || Object.isFrozen(target) ? value : guarded(value);
    },
    set: (target, key, value) => change(key, () => Reflect.set(target, key, unguarded(value))),
    deleteProperty: (target, key) => change(key, () => Reflect.deleteProperty(target, key)),
    apply(target, receiver, args) {
      if (!isAlive()) return never();
      const name = lastName;
      let result: unknown;
      try {
        result = Reflect.apply(
          target as () => unknown,
          originalOf(receiver),
          args.map((arg) => unguarded(arg)),
        );
      } finally {
        guard.touched(name, types.isPromise(result) ? result : undefined);
      }
      if (!types.isPromise(result)) return guarded(result);
      return result.then(
        (value) => (!guard.isAlive() ? never() : isData(value) ? value : guarded(value)),
        (error: Error) => (guard.isAlive() ? Promise.reject(error) : never()),
      );
    },
  };

  function guarded(value: unknown): unknown {
    if (!isReference(value) || ArrayBuffer.isView(value) || types.isDate(value) || isPromise(value)) return value;
    const proxy = proxies.get(value) ?? new Proxy(value, handler);
    proxies.set(value, proxy);
    originals.set(proxy, value);
    return proxy;
  }

  return guarded(outside);
}

export function never(): Promise<never> {
  return new Promise(() => undefined);
}

function isReference(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

/** As the reply of a remote system is. A plain object's prototype has none, in whichever realm it was made. */
function isData(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? {}) === null;
  return isPlain && Object.values(value).every((part) => typeof part !== "function");
}

function originalOf(value: unknown): unknown {
  return (isReference(value) && originals.get(value)) || value;
}

/** The model must hold no proxy, which would die with the process that stored it. */
function unguarded(value: unknown, seen = new Set<unknown>()): unknown {
  if (originalOf(value) !== value || !isData(value) || seen.has(value)) return originalOf(value);
  seen.add(value);
  for (const [key, part] of Object.entries(value)) {
    const original = unguarded(part, seen);
    if (!Object.is(original, part)) Reflect.set(value, key, original);
  }
  return value;
}
