import type { JsonObject } from "../../base/json.js";
import type { ObjectRef } from "../../cluster/objects.js";

/** A write that the server has stored. */
export interface Write {
  readonly verb: "apply" | "create" | "patch" | "delete";
  /** With the subresource that was written. */
  readonly ref: ObjectRef;
  readonly manager: string;
  /** The last state that the writer knew of. Others may have written since, unless `followed` is its version. */
  readonly before: JsonObject | undefined;
  /** Undefined if the object is gone. */
  readonly after: JsonObject | undefined;
  /** Of the object that was written or deleted. */
  readonly uid: string;
  /** The version that the write was guarded by, so that nothing came between. `ONLY_IF_ABSENT` for a creation. */
  readonly followed: string | undefined;
  /** Of an apply: what was sent, and why that could not be skipped. */
  readonly applied?: { readonly body: JsonObject; readonly notSkipped: string | undefined } | undefined;
}

/** Is told what the writer does, by whichever method it was asked. Dry runs are left out. */
export interface Observer {
  /** The write waits for it, and is not sent if it throws. */
  willWrite?(ref: ObjectRef): Promise<void> | void;
  wrote?(write: Write): void;
  /** The writer read an object again. `after` is undefined if it is absent. */
  read?(before: JsonObject | undefined, after: JsonObject | undefined): void;
}
