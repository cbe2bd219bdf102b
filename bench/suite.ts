export interface BenchContext {
  /** The unpacked corpus: `<name>/crds` and `<name>/objects`. */
  readonly corpus: string;
  /** An empty folder, removed afterwards. */
  readonly scratch: string;
  /** Reports the version of something that is measured beside the product. `installPeer` does so by itself. */
  readonly peer: (name: string, version: string) => void;
}

/** One measured figure, beside what it is compared with. */
export interface Figure {
  readonly name: string;
  /** The measurements behind the value, with their units. */
  readonly detail: string;
  readonly value: number;
}

export type Suite = (context: BenchContext) => AsyncIterable<Figure>;

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
}
