/** Any builder of a `Config`. Builders are accepted by shape, so a built-in one fits a CRD that embeds its type. */
export interface Built<Config> {
  /** Only the fields that were set, under their wire names. The result is frozen. */
  toJSON(): Config;
}

/** A plain config or a builder. */
export type Input<Config> = Config | Built<Config>;

/** A callback that edits the current value. Builders are immutable, so it must return its result. */
export type Edit<Value> = (current: Value) => Value;

/** An item of a keyed list: a plain config that has its `Keys`, or a builder, whose keys are checked at run time. */
export type Item<Config, Keys extends keyof Config = never> = WithKeys<Config, Keys> | Built<Config>;

/** An object inside a plain config. A builder may stand in for it, yet it reads as a `Config`. */
export type Nested<Config> = Config | (Config & Built<Config>);

/** An item of a keyed list inside a plain config. */
export type NestedItem<Config, Keys extends keyof Config> =
  | (Config & Built<Config>)
  // The compiler explains a mismatch by the choice that it met last. Spelled out, this one is new to it.
  | (Config & { [Key in Keys]-?: NonNullable<Config[Key]> });

type WithKeys<Config, Keys extends keyof Config> = Config & { [Key in Keys]-?: NonNullable<Config[Key]> };

/** The config of an object that allows other fields. Its index signature alone would keep out a value typed by an interface. */
export type Loose<Config> = Config | { [Field in keyof Config as string extends Field ? never : Field]: Config[Field] };

/** The entries of a map. One that is `undefined` is not set. */
export type Entries<Value> = { readonly [key: string]: Value | undefined };

/** The arguments of a keyed list's or a set's setter: items, or an array of them. `undefined` and `false` are ignored. */
export type Items<Value> = (Value | ItemArray<Value> | false | undefined)[];

/** An array of items. Were it spelled as one, the compiler would no longer say what is wrong with a lone item. */
export interface ItemArray<Value> {
  readonly [index: number]: Value | false | undefined;
  readonly flat: unknown;
}

/** All the items of a list that is replaced whole, or a callback. Generated code of format 1 imports it. */
export type AtomicList<Value> = readonly Value[] | EditList<Value>;

/** A callback from the current items of a list that is replaced whole to all its new ones. */
export type EditList<Value, Current = Value> = (current: Current[]) => readonly Value[];

/** Any text. Beside the literals of an enum it does not swallow them as `string` would, so editors still offer them. */
export type AnyText = string & {};

/** One of the `Known` literals, or text whose value the compiler cannot know. Only a wrong literal does not fit. */
export type Choice<Value, Known> = string extends Value ? Value | Known : Known;

/** A date-time as RFC 3339 text, or a `Date`. */
export type DateTime = string | Date;

/** Any JSON value but `null`. */
export type JsonValue = string | number | bigint | boolean | object;

/** The members that every object inherits. A config whose field is named like one must allow it, or `{}` would not fit. */
// eslint-disable-next-line @typescript-eslint/no-wrapper-object-types -- only `Object` declares them
export type Inherited = Object;

/** A map key, a set member, or a list key: its value, or an object if it has several fields. */
export type Key = string | number | bigint | boolean | object;

/** What every builder can do. Each call returns a new builder. `Accepted` is `Config` with its enums open. */
export interface Builder<Self, Config, Shortcuts extends string = never, Accepted = Config> extends Built<Config> {
  /** Merges deeply by the server's rules: keyed lists by key, maps by entry, and atomic values are replaced. */
  merge(other: Input<Accepted> | undefined): Self;
  /**
   * Unsets a field or, given `keys`, only those map keys, set members or list items. Pass an array of keys as it is: spread,
   * an empty one would unset the whole field.
   */
  without(field: (keyof Config & string) | Shortcuts, ...keys: [] | [Key, ...Key[]]): Self;
  /** Makes the edit only if `condition` is truthy. */
  when(condition: unknown, edit: Edit<Self>): Self;
}

/** The extra setter of an object that allows fields beyond its schema. */
export interface OpenSetter<Self> {
  /** Sets any field by its wire name, replacing its value. `undefined` changes nothing. */
  with(field: string, value: unknown): Self;
}

/** An object with no schema. */
export type FreeForm = { [field: string]: unknown };

/** What an object with no schema is set from: any object or builder, but no array and no function. */
export type FreeFormConfig =
  FreeForm | (object & { readonly [Symbol.iterator]?: never; readonly [Symbol.hasInstance]?: never });

/** Builds an object with no schema. */
export interface FreeFormBuilder extends Builder<FreeFormBuilder, FreeForm>, OpenSetter<FreeFormBuilder> {
  /** Merges deeply: objects by field, while arrays are replaced. */
  merge(other: FreeFormConfig | undefined): FreeFormBuilder;
}

/** `Type` without some of its members, under a name that no kind can hide. */
export type Except<Type, Members extends string> = Omit<Type, Members>;

/** Starts a builder for a nested type: empty, or from a config. */
export type NestedConstructor<Self, Config> = (initial?: Input<Config>) => Self;
