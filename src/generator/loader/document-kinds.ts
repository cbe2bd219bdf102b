import type { DocumentPath } from "../../openapi/place.js";
import { isCrd, readCrd } from "../../openapi/read-crd.js";
import { isOpenApiDocument, readOpenApiDocument } from "../../openapi/read-document.js";
import { isXrd, readXrd } from "../../openapi/read-xrd.js";
import type { ReadOptions } from "../../openapi/schema-problem.js";
import type { SourceKind } from "../../openapi/source-schema.js";
import { isObject, type JsonObject } from "../../base/json.js";
import type { Document } from "../../reader/document.js";
import { itemsIn } from "../../reader/items.js";
import { InputError, type Problem } from "../../reader/input-error.js";

/** A kind, and where it was found. `document.locate([...base, ...documentPath(schema.place)])` is a schema's position. */
export interface LoadedKind {
  readonly kind: SourceKind;
  readonly document: Document;
  /** Of its CRD in the document; empty unless that is a list. */
  readonly base: DocumentPath;
}

/** The selected kinds that a document defines. Other objects are passed over. Throws every fault as one `InputError`. */
export function kindsIn(document: Document, selects: (apiVersion: string, kind: string) => boolean): LoadedKind[] {
  const { shadowed = [] } = document.ref.source;
  const problems: Problem[] = [];
  const kinds = itemsIn(document.parse()).flatMap(({ value: object, base }) => {
    if (!isObject(object)) return [];
    const options: ReadOptions = {
      select: (apiVersion, kind) => !shadowed.includes(`${apiVersion} ${kind}`) && selects(apiVersion, kind),
      report: ({ path, message }) => problems.push({ ...document.locate([...base, ...path]), message }),
    };
    return readObject(object, options).map((kind) => ({ kind, document, base }));
  });
  if (problems.length > 0) throw new InputError(problems);
  return kinds;
}

function readObject(object: JsonObject, options: ReadOptions): SourceKind[] {
  if (isCrd(object)) return isPatch(object) ? [] : readCrd(object, options);
  if (isXrd(object)) return readXrd(object, options);
  return isOpenApiDocument(object) ? readOpenApiDocument(object, options) : [];
}

/** A kustomize patch has the type of a CRD, but no names. */
function isPatch({ spec }: JsonObject): boolean {
  return !isObject(spec) || !["names", "group", "versions"].some((key) => key in spec);
}
