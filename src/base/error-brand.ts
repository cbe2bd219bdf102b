/**
 * Names an error class and makes `instanceof` hold across two installed copies of the package, by testing a global
 * symbol in place of the prototype chain. Call it from the class's static block.
 */
export function brandError(errorClass: abstract new (...args: never[]) => Error, name: string): void {
  const brand = Symbol.for(`gen-applyconfig.${name}`);
  Object.defineProperties(errorClass.prototype, {
    name: { value: name, writable: true, configurable: true },
    [brand]: { value: true },
  });
  Object.defineProperty(errorClass, Symbol.hasInstance, {
    value(this: unknown, candidate: unknown): boolean {
      // A user's subclass inherits this method but has no brand of its own.
      if (this !== errorClass) return Error[Symbol.hasInstance].call(this, candidate);
      return candidate instanceof Object && brand in candidate;
    },
  });
}
