import { deployment } from "./merging-scenarios.js";
import { answered, apply, create, force, get, jsonPatch, patch, put, refused, remove, unchanged } from "./scenario.js";
import type { Scenario } from "./scenario.js";

const text = (value: unknown, metadata: object = {}) => ({ metadata, spec: { text: value } });
const replicas = (count: number) => ({ spec: { replicas: count } });
const controller = (uid: string) => ({
  metadata: { ownerReferences: [{ apiVersion: "v1", kind: "Node", name: uid, uid, controller: true }] },
});
const RESOURCE = 'tablethings.differential.example.com "w"';
const INVALID = 'TableThing.differential.example.com "w" is invalid:';
const UNMERGEABLE = "failed to create typed patch object (/w; differential.example.com/v1, Kind=TableThing):";
const STALE = `Operation cannot be fulfilled on ${RESOURCE}: the object has been modified; please apply your changes to the latest version and try again`;

export const lifecycleScenarios: Record<string, Scenario> = {
  "an absent object takes any resource version, but no uid and no status": {
    steps: [
      refused(get(), 404, "NotFound", `${RESOURCE} not found`, { name: "w", kind: "tablethings" }),
      refused(apply("/status?a", { status: {} }), 404, "NotFound", `${RESOURCE} not found`),
      refused(patch("u", {}), 404, "NotFound", `${RESOURCE} not found`),
      refused(
        apply("a", text("a", { uid: "x" })),
        409,
        "Conflict",
        /uid mismatch: the provided object specified uid x,/,
      ),
      unchanged(answered(apply("a&dryRun=All", text("a")), 201)),
      answered(apply("a", text("a", { resourceVersion: "1" })), 201),
    ],
  },
  "preconditions hold an apply, an update and a delete back": {
    steps: [
      apply("a", text("a")),
      refused(apply("a", text("b", { resourceVersion: "1" })), 409, "Conflict", STALE),
      refused(
        apply("a", text("b", { uid: "x" })),
        422,
        "Invalid",
        `${INVALID} metadata.uid: Invalid value: "x": field is immutable`,
      ),
      refused(put("u", text("b", { resourceVersion: "1" })), 409, "Conflict", STALE),
      refused(put("u", text("b", { uid: "x", resourceVersion: "1" })), 409, "Conflict", /UID in precondition: x,/),
      refused(put("u", text("b")), 422, "Invalid", /must be specified for an update$/),
      refused(create("u", text("b")), 409, "AlreadyExists", `${RESOURCE} already exists`),
      refused(
        remove({ preconditions: { uid: "x" } }),
        409,
        "Conflict",
        /the UID in the precondition \(x\) does not match/,
      ),
      refused(
        jsonPatch("u", [{ op: "test", path: "/metadata/uid", value: "x" }]),
        422,
        "Invalid",
        /^the server rejected/,
      ),
      apply("a", ({ metadata: { uid, resourceVersion } }) => text("b", { uid, resourceVersion })),
      unchanged(remove({ dryRun: ["All"] })),
      answered(
        remove(({ metadata: { uid } }) => ({ preconditions: { uid } })),
        200,
        { kind: "Status", status: "Success" },
      ),
    ],
    object: null,
  },
  "the status of a CR is written whatever uid the body names": {
    steps: [apply("a", text("a")), apply("/status?a", { metadata: { uid: "x" }, status: { replicas: 1 } })],
    object: { status: { replicas: 1 } },
  },
  "a null status is refused, unless there was none": {
    steps: [
      apply("a", text("a")),
      apply("/status?a", { status: null }),
      apply("/status?a", { status: { replicas: 1 } }),
      refused(
        apply("/status?a", { status: {} }),
        422,
        "Invalid",
        `${INVALID} status: Invalid value: "null":  in body must be of type object: "null"`,
      ),
    ],
  },
  "a body that cannot be merged is a permanent 500": {
    steps: [
      refused(
        apply("a", { spec: { typo: 1 } }),
        500,
        undefined,
        `${UNMERGEABLE} .spec.typo: field not declared in schema`,
      ),
      refused(
        apply("a", text(1)),
        500,
        undefined,
        `${UNMERGEABLE} .spec.text: expected string, got &value.valueUnstructured{Value:1}`,
      ),
      refused(
        apply("a", { spec: { tags: ["a", "a"] } }),
        500,
        undefined,
        `${UNMERGEABLE} .spec.tags: duplicate entries for key [="a"]`,
      ),
      refused(apply("a", text("x".repeat(1_700_000))), 500, undefined, /etcdserver: request is too large/),
    ],
  },
  "a malformed request is refused": {
    steps: [
      refused(
        apply("", text("a")),
        422,
        "Invalid",
        'PatchOptions.meta.k8s.io "" is invalid: fieldManager: Required value: is required for apply patch',
      ),
      refused(
        apply("m".repeat(129), text("a")),
        422,
        "Invalid",
        /fieldManager: Too long: may not be more than 128 bytes$/,
      ),
      refused(apply("a%0Ab", text("a")), 422, "Invalid", /invalid character U\+000A \(at position 1\)$/),
      refused(apply("a", text("a", { managedFields: [{}] })), 400, "BadRequest", "metadata.managedFields must be nil"),
      refused(apply("a", text("a", { name: "v" })), 400, "BadRequest", /^the name of the object \(v\) does not match/),
      refused(apply("a", text("a", { namespace: "v" })), 400, "BadRequest", /^the namespace of the provided object/),
      refused(
        apply("a", { kind: "Other" }),
        400,
        "BadRequest",
        "invalid object type: differential.example.com/v1, Kind=Other",
      ),
      refused(
        apply("a", text("a", { labels: { a: "b c" } })),
        422,
        "Invalid",
        /Invalid value: "b c": a valid label must be/,
      ),
      refused(
        apply("a", text("a", { labels: { a: "b".repeat(64) } })),
        422,
        "Invalid",
        /must be no more than 63 characters$/,
      ),
      refused(
        apply("a", text("a", { annotations: { a: "b".repeat(262_144) } })),
        422,
        "Invalid",
        /metadata.annotations: Too long/,
      ),
    ],
  },
  "a second controller is refused under another manager, and takes over under the same": {
    steps: [
      apply("a", controller("x")),
      refused(
        force("b", controller("y")),
        422,
        "Invalid",
        /Only one reference can have Controller set to true. Found "true" in references for Node\/x and Node\/y$/,
      ),
      apply("a", controller("y")),
    ],
    object: controller("y"),
  },
  "finalizers hold a deletion until the last is removed": {
    steps: [
      apply("a", text("a")),
      patch("u", { metadata: { finalizers: ["example.com/u"] } }),
      apply("a", text("b")),
      answered(remove(), 200, { metadata: { generation: 3, deletionGracePeriodSeconds: 0 } }),
      unchanged(remove()),
      refused(
        apply("a", text("b", { finalizers: ["example.com/a"] })),
        422,
        "Invalid",
        /no new finalizers can be added/,
      ),
      jsonPatch("u", [
        { op: "test", path: "/metadata/finalizers/0", value: "example.com/u" },
        { op: "remove", path: "/metadata/finalizers/0" },
      ]),
    ],
    object: null,
  },
  "spec and status each ignore the other, and only the spec has a generation": {
    steps: [
      apply("a", { ...text("a"), status: { replicas: 1 } }),
      apply("/status?a", { ...text("b"), status: { replicas: 2 } }),
      patch("u", { metadata: { labels: { a: "b" } }, status: { replicas: 3 } }),
      refused(
        apply("/status?b", { status: { replicas: 4 } }),
        409,
        "Conflict",
        /conflict with "a" with subresource "status": .status.replicas$/,
      ),
    ],
    object: { spec: { text: "a" }, status: { replicas: 2 }, metadata: { generation: 1 } },
    owners: {
      a: ["spec.text"],
      "a (status)": ["status.replicas"],
      "u (Update)": ["metadata.labels", "metadata.labels.a"],
    },
  },
  "a CR is scaled by a patch, but not by an apply": {
    steps: [
      apply("a", replicas(0)),
      refused(force("/scale?s", replicas(0)), 500, undefined, /invalid group\/version: autoscaling\/v1$/),
      apply("a", replicas(1)),
      refused(force("/scale?s", replicas(2)), 500, undefined, /invalid group\/version: autoscaling\/v1$/),
      answered(patch("/scale?hpa", replicas(3)), 200, { kind: "Scale", ...replicas(3) }),
      answered(get("/scale"), 200, { ...replicas(3), status: { replicas: 0 } }),
    ],
    object: { ...replicas(3), metadata: { generation: 3 } },
    owners: { "hpa (Update, scale)": ["spec.replicas"] },
  },
  "an apply to the scale of a CR with no owners fails before it can conflict": {
    steps: [
      apply("a", replicas(1)),
      patch("u", { metadata: { managedFields: [{}] } }),
      refused(apply("/scale?s", replicas(0)), 500, undefined, /^failed to create manager for existing fields/),
    ],
    object: replicas(1),
    owners: {},
  },
  "a scaler takes the replicas, which fall to 1 when their sole owner drops them": {
    kind: "deployment",
    steps: [
      apply("a", deployment({ replicas: 2 })),
      refused(apply("/scale?s", replicas(3)), 409, "Conflict", /conflict with "a": .spec.replicas$/),
      patch("/scale?hpa", replicas(3)),
      answered(apply("a", deployment()), 200, replicas(3)),
      refused(
        apply("a", deployment({ replicas: 2 })),
        409,
        "Conflict",
        /"hpa" with subresource "scale" using apps\/v1: /,
      ),
      force("a", deployment({ replicas: 2 })),
      answered(apply("a", deployment()), 200, replicas(1)),
    ],
  },
  "a Scale without replicas scales its sole owner's count to 0": {
    kind: "deployment",
    steps: [
      apply("a", deployment()),
      force("/scale?s", replicas(3)),
      force("/scale?s", {}),
      answered(get(), 200, replicas(0)),
    ],
  },
};
