import { brief, printable } from "../base/printable.js";
import { documentPath, fieldPath, ownerName, type DocumentPath, type Place } from "./place.js";

/** A fault in a CRD or an OpenAPI document. */
export interface SchemaProblem {
  readonly path: DocumentPath;
  readonly message: string;
}

export type Report = (problem: SchemaProblem) => void;

export interface ReadOptions {
  /** Kinds for which this is false are passed over unread, so a fault in one of them does no harm. */
  readonly select?: (apiVersion: string, kind: string) => boolean;
  /** Receives every fault; the kinds returned are then unfit for use. By default the first fault is thrown. */
  readonly report?: Report;
}

export const throwProblem: Report = ({ message }) => {
  throw new Error(`The schema is invalid: ${printable(message)}`);
};

/** A fault in the schema at `place`, or in its `keyword`. The complaint continues a sentence that starts with the path. */
export function problemAt(place: Place, complaint: string, keyword?: string): SchemaProblem {
  const path = documentPath(place);
  return {
    path: keyword === undefined ? path : [...path, keyword],
    message: `${brief(fieldPath(place), 200) || "the root"} ${complaint} (in ${ownerName(place)})`,
  };
}
