/** Something that holds YAML or JSON documents. */
export interface Source {
  /** As messages show it. */
  readonly name: string;
  /** Set if it is a file on disk. */
  readonly path?: string;
  /** It came from a cluster, so nobody can open it at a line. */
  readonly live?: boolean;
  /** Kinds to pass over, as `apiVersion kind`, because their CRDs are read instead. */
  readonly shadowed?: readonly string[];
  /** May be called again. Rejects with an `InputError`. */
  read(): Buffer | Promise<Buffer>;
}

/** A source that can be fetched only once. */
export function onceOnly(name: string, fetch: () => Promise<Buffer>): Source {
  let bytes: Promise<Buffer> | undefined;
  return { name, read: () => (bytes ??= fetch()) };
}
