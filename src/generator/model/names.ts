import { pascalCase } from "../../schema/setter-names.js";
import type { KindNames, TypeNames } from "./type-model.js";

/** A field's part in the name of its type. */
export function fieldWord(field: string): string {
  return pascalCase(field) || "Field";
}

/** Orders text the same way on every machine, which `localeCompare` does not. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** The names declared in one module. None starts in lower case, so none is a keyword or hides an import. */
export class Scope {
  readonly #taken = new Set<string>();
  readonly #clashes = new Map<string, number>();

  /** A kind's own name wins over a derived one, so all of a module's kinds are given at the start. */
  constructor(kinds: readonly { readonly kind: string }[]) {
    for (const { kind } of kinds) this.#taken.add(pascalCase(kind));
  }

  nameKind({ kind, status }: { readonly kind: string; readonly status?: boolean }): KindNames {
    const object = pascalCase(kind);
    const pair = (base: string): Pick<TypeNames, "config" | "builder"> => ({
      config: this.#claim(`${base}ApplyConfig`),
      builder: this.#claim(`${base}Builder`),
    });
    return {
      object,
      table: `${object}$`,
      ...pair(object),
      ...(status && { status: pair(`${object}StatusSubresource`) }),
    };
  }

  isFree(wanted: string): boolean {
    const { object, config, builder } = namesOf(wanted);
    return !this.#taken.has(object) && !this.#taken.has(config) && !this.#taken.has(builder);
  }

  /** A name that is taken gains `_`, then `_2` and so on. */
  nameType(wanted: string): TypeNames {
    let base = wanted;
    while (!this.isFree(base)) {
      const count = (this.#clashes.get(wanted) ?? 0) + 1;
      this.#clashes.set(wanted, count);
      base = `${wanted}_${count > 1 ? count : ""}`;
    }
    const names = namesOf(base);
    this.#taken.add(names.object).add(names.config).add(names.builder);
    return names;
  }

  #claim(wanted: string): string {
    let name = wanted;
    while (this.#taken.has(name)) name += "_";
    this.#taken.add(name);
    return name;
  }
}

function namesOf(base: string): TypeNames {
  const object = /^[A-Z]/.test(base) ? base : `_${base}`;
  return { object, config: `${object}ApplyConfig`, builder: `${object}Builder`, table: `${object}$` };
}
