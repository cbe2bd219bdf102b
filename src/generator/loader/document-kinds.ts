import type { DocumentPath } from "../../openapi/place.js";
import { isCrd, readCrd } from "../../openapi/read-crd.js";
import { isOpenApiDocument, readOpenApiDocument } from "../../openapi/read-document.js";
import { isXrd, readXrd } from "../../openapi/read-xrd.js";
import type { ReadOptions, SchemaProblem } from "../../openapi/schema-problem.js";
import type { SourceKind } from "../../openapi/source-schema.js";
import { isObject, listMember, member, textMember, type JsonObject } from "../../base/json.js";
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
  const select = (apiVersion: string, kind: string): boolean =>
    !shadowed.includes(`${apiVersion} ${kind}`) && selects(apiVersion, kind);
  const problems: Problem[] = [];
  const kinds = itemsIn(document.parse()).flatMap(({ value: object, base }) => {
    if (!isObject(object)) return [];
    const faults: SchemaProblem[] = [];
    const read = readObject(object, { select, report: (fault) => faults.push(fault) });
    if (faults.length > 0 && isLeftOut(object, select)) return [];
    for (const { path, message } of faults) problems.push({ ...document.locate([...base, ...path]), message });
    return read.map((kind) => ({ kind, document, base }));
  });
  if (problems.length > 0) throw new InputError(problems);
  return kinds;
}

function readObject(object: JsonObject, options: ReadOptions): SourceKind[] {
  if (isCrd(object)) return isPatch(object) ? [] : readCrd(object, options);
  if (isXrd(object)) return readXrd(object, options);
  return isOpenApiDocument(object) ? readOpenApiDocument(object, options) : [];
}

/** Whether the filters leave out all that a broken CRD or XRD defines, as far as its names can be read. */
function isLeftOut(object: JsonObject, select: (apiVersion: string, kind: string) => boolean): boolean {
  if (!isCrd(object) && !isXrd(object)) return false;
  const { spec } = object;
  const served = listMember(spec, "versions").filter((version) => member(version, "served") !== false);
  const versions = served.length > 0 ? served.map((each) => textMember(each, "name")) : [textMember(spec, "version")];
  const claim = textMember(member(spec, "claimNames"), "kind");
  const kinds = [textMember(member(spec, "names"), "kind"), ...(claim ? [claim] : [])];
  return !versions.some((version) => kinds.some((kind) => select(`${textMember(spec, "group")}/${version}`, kind)));
}

/** A kustomize patch has the type of a CRD, but no names. */
function isPatch({ spec }: JsonObject): boolean {
  return !isObject(spec) || !["names", "group", "versions"].some((key) => key in spec);
}
