import type { SourceKind, SourceObject } from "../../openapi/source-schema.js";

export type { SourceKind, SourceList, SourceObject, SourceSchema } from "../../openapi/source-schema.js";

/** The names of an object type's three interfaces and of its table. */
export interface TypeNames {
  /** As a server returns it; also the constructor. */
  readonly object: string;
  readonly config: string;
  readonly builder: string;
  readonly table: string;
}

/** An object type inside a kind. */
export interface NestedType {
  readonly names: TypeNames;
  /** The module that declares it, as in `core/v1/index`. */
  readonly module: string;
  readonly schema: SourceObject;
  /** Whether its table is atomic by itself; a field that differs says so. */
  readonly atomic: boolean;
  /** Its table is used by another module. */
  readonly shared: boolean;
  /** Its config takes a type parameter, for text beyond the literals of the enums in it. Only a built-in type's does. */
  readonly openEnums: boolean;
  /** Every object that has this type. They may differ in what a shape leaves out, such as bounds. */
  readonly instances: readonly SourceObject[];
  /** The type's names for the fields that hold it but are not called as its first field is, by field in Pascal case. */
  readonly aliases: ReadonlyMap<string, Alias>;
}

/** A further name of a type. It shares the type's table. */
export interface Alias {
  readonly names: TypeNames;
  readonly schema: SourceObject;
}

export interface KindType {
  readonly kind: SourceKind;
  readonly names: KindNames;
}

export interface KindNames extends TypeNames {
  /** The types of `.status()`, if there is such a subresource. */
  readonly status?: Pick<TypeNames, "config" | "builder">;
}

/** What one generated file declares. */
export interface TypeModule {
  /** From the output folder, without an extension. */
  readonly path: string;
  /** It holds a CRD's kind, and not built-in types. */
  readonly custom: boolean;
  readonly kinds: readonly KindType[];
  readonly types: readonly NestedType[];
  /** The type of an object that this module's fields hold, unless the runtime supplies it (see `runtimeType`). */
  readonly typeOf: (schema: SourceObject) => NestedType;
}

/** A kind that has a module of its own, as its version's index needs to know it. */
export interface IndexedKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly status: boolean;
}

/** A version's `index`: its built-in types, and what it passes on from the modules of its CRDs. */
export interface IndexModule extends TypeModule {
  readonly reexports: readonly { readonly path: string; readonly own: KindNames; readonly exported: KindNames }[];
}
