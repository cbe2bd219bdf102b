// A callback that discards a builder loses its fields, and an apply then deletes them. So it is refused.
import { refuse, type Path } from "../fieldpath/path.js";
import { refuseType } from "../merge/validate-scalar.js";

/** The call that made a builder. */
export interface Call {
  readonly method: string;
  /** Whether anything has read the builder or gone on from it. */
  used: boolean;
}

const IMMUTABLE = "Builders are immutable, so return the result.";

/** The calls made by the innermost callback that is running. */
let calls: Call[] | undefined;

export function noteCall(call: Call): void {
  calls?.push(call);
}

/** Runs a callback and hands its result to `read`. Any builder that it made and that is unused by then was discarded. */
export function runEdit<Result>(
  edit: unknown,
  current: unknown,
  path: Path,
  read: (edited: unknown) => Result,
): Result {
  if (typeof edit !== "function") refuseType(path, "a callback", edit);
  const outer = calls;
  const made: Call[] = (calls = []);
  try {
    const edited: unknown = (edit as (current: unknown) => unknown)(current);
    const result = read(edited ?? refuse(path, `the callback returned nothing. ${IMMUTABLE}`));
    const discarded = made.find((call) => !call.used);
    if (discarded) {
      const problem = `the callback discards the result of ${discarded.method}().`;
      refuse(path, `${problem} ${IMMUTABLE} To choose between two, use when().`);
    }
    return result;
  } finally {
    calls = outer;
  }
}
