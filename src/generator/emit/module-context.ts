import { posix } from "node:path";
import { pascalCase } from "../../schema/setter-names.js";
import { namesAt } from "../model/kind-module.js";
import { storedDefaults } from "../model/stored-defaults.js";
import type { NestedType, SourceObject, SourceSchema, TypeModule, TypeNames } from "../model/type-model.js";
import { prose } from "./comments.js";
import { quote } from "./literals.js";

export interface EmitOptions {
  /** Whether the schema's descriptions become comments. */
  readonly docs: boolean;
  readonly emit: "ts" | "js" | "cjs";
  /** How relative imports end. */
  readonly importExtension: "js" | "ts" | "none";
  /** The type of a 64-bit integer in a reply. Default: `number-or-bigint`. */
  readonly int64?: "number" | "number-or-bigint" | undefined;
  /** Whether a CRD's defaulted field is optional in the type of a reply. Default: `optional`. */
  readonly defaults?: "optional" | "present" | undefined;
}

/** What the writers of one module share: its options, and the other modules that it has referred to. */
export class ModuleContext {
  readonly #module: TypeModule;
  readonly #options: EmitOptions;
  readonly #aliases = new Map<string, string>();
  #storedDefaults: ReadonlySet<SourceSchema>[] | undefined;

  constructor(module: TypeModule, options: EmitOptions) {
    this.#module = module;
    this.#options = options;
  }

  typeOf(schema: SourceObject): NestedType {
    return this.#module.typeOf(schema);
  }

  /** How this module spells one of a type's names, where `field` holds that type. */
  refer(schema: SourceObject, name: keyof TypeNames, field?: string): string {
    const type = this.typeOf(schema);
    const spelled = (field === undefined ? type.names : namesAt(type, field))[name];
    return type.module === this.#module.path ? spelled : `${this.#aliasOf(type.module)}.${spelled}`;
  }

  /** A built-in enum gains values from release to release, and a CRD that embeds its type mostly leaves it out. */
  get opensEnums(): boolean {
    return !this.#module.custom;
  }

  /** Whether a reply's type counts on the server to fill in a field. A built-in default depends on more than the schema. */
  isFilledIn(field: SourceSchema | undefined): boolean {
    if (field?.default === undefined || !this.#module.custom || this.#options.defaults !== "present") return false;
    this.#storedDefaults ??= this.#module.kinds.map(({ kind }) => storedDefaults(kind));
    return this.#storedDefaults.some((fields) => fields.has(field));
  }

  get readsInt64AsNumber(): boolean {
    return this.#options.int64 === "number";
  }

  /** A description, made safe; undefined if there is none or they are turned off. */
  describe({ description }: { readonly description?: string }): string | undefined {
    return this.#options.docs && description ? prose(description) : undefined;
  }

  /** The quoted specifier of another module. */
  specifier(path: string): string {
    const relative = posix.relative(`/${posix.dirname(this.#module.path)}`, `/${path}`);
    const { importExtension } = this.#options;
    return quote(
      `${relative.startsWith("../") ? "" : "./"}${relative}${importExtension === "none" ? "" : `.${importExtension}`}`,
    );
  }

  imports(): string[] {
    return [...this.#aliases].map(([path, alias]) => `import * as ${alias} from ${this.specifier(path)};`).sort();
  }

  /** An alias starts in lower case and a type never does; and it has a capital or a `_`, which no keyword has. */
  #aliasOf(path: string): string {
    let alias = this.#aliases.get(path);
    if (alias === undefined) {
      const words = pascalCase(posix.dirname(path));
      alias = words.charAt(0).toLowerCase() + words.slice(1);
      if (!/^[a-z].*[A-Z]/.test(alias)) alias = `m_${alias}`;
      while ([...this.#aliases.values()].includes(alias)) alias += "_";
      this.#aliases.set(path, alias);
    }
    return alias;
  }
}
