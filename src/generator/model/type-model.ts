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
