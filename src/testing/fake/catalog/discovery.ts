import type { Json, JsonObject } from "../../../base/json.js";
import { groupVersionPath } from "../../../http/resource-path.js";
import { splitApiVersion, type Kind } from "../../../schema/kind.js";
import type { ObjectSchema, Schema } from "../../../schema/schema.js";

const VERSION = { major: "1", minor: "34", gitVersion: "v1.34.3", platform: "gen-applyconfig/fake" };

/** The document at a path that describes the API, or undefined if there is none. */
export function describeApi(kinds: readonly Kind[], path: string): JsonObject | undefined {
  const apiVersions = [...new Set(kinds.map((kind) => kind.apiVersion))];
  const groups = [...new Set(apiVersions.map((apiVersion) => splitApiVersion(apiVersion).group))].filter(Boolean);
  if (path === "/version") return VERSION;
  if (path === "/api") return { kind: "APIVersions", versions: ["v1"] };
  if (path === "/apis") {
    return { kind: "APIGroupList", apiVersion: "v1", groups: groups.map((name) => describeGroup(name, apiVersions)) };
  }
  if (path === "/openapi/v3") {
    const link = (root: string): [string, JsonObject] => [root.slice(1), { serverRelativeURL: path + root }];
    return { paths: Object.fromEntries(apiVersions.map(groupVersionPath).map(link)) };
  }
  const group = groups.find((name) => path === `/apis/${name}`);
  if (group) return { kind: "APIGroup", apiVersion: "v1", ...describeGroup(group, apiVersions) };

  const root = path.replace(/^\/openapi\/v3/, "");
  const served = kinds.filter((kind) => groupVersionPath(kind.apiVersion) === root);
  if (!served[0]) return undefined;
  if (root !== path) return writeOpenApiDocument(root, served);
  const groupVersion = served[0].apiVersion;
  return { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources: served.flatMap(describeResources) };
}

function describeGroup(name: string, apiVersions: readonly string[]): JsonObject {
  const versions = apiVersions
    .filter((apiVersion) => splitApiVersion(apiVersion).group === name)
    .map((groupVersion) => ({ groupVersion, version: splitApiVersion(groupVersion).version }))
    .sort((a, b) => priority(b.version) - priority(a.version) || a.version.localeCompare(b.version));
  return { name, versions, preferredVersion: versions[0] ?? null };
}

/** Stable before beta before alpha, then the higher number. Other names come last. */
function priority(version: string): number {
  const [, major, stage = "stable", minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  if (major === undefined) return -1;
  return ["alpha", "beta", "stable"].indexOf(stage) * 1e12 + Number(major) * 1e6 + Number(minor);
}

function describeResources({ plural, kind, namespaced, status, scale }: Kind): JsonObject[] {
  const verbs = ["get", "patch", "update"];
  const allVerbs = ["create", "delete", "list", "watch", ...verbs].sort();
  const subresource = { singularName: "", namespaced, kind, verbs };
  return [
    { name: plural, singularName: kind.toLowerCase(), namespaced, kind, verbs: allVerbs },
    ...(status ? [{ ...subresource, name: `${plural}/status` }] : []),
    ...(scale ? [{ ...subresource, name: `${plural}/scale`, group: "autoscaling", version: "v1", kind: "Scale" }] : []),
  ];
}

const GVK = "x-kubernetes-group-version-kind";
const OPEN = { "x-kubernetes-preserve-unknown-fields": true };
const PATCH_TYPES = ["apply-patch+yaml", "json-patch+json", "merge-patch+json"];

const SCALARS = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  number: { type: "number" },
  integer: { type: "integer" },
  int32: { type: "integer", format: "int32" },
  intOrString: { "x-kubernetes-int-or-string": true },
  dateTime: { type: "string", format: "date-time" },
};

/** Types that readers know by their names. */
const NAMED = {
  quantity: ["api.resource.Quantity", { oneOf: [{ type: "string" }, { type: "number" }] }],
  time: ["apis.meta.v1.Time", SCALARS.dateTime],
  microTime: ["apis.meta.v1.MicroTime", SCALARS.dateTime],
} as const;

/** The OpenAPI v3 document of one group and version, from which `readOpenApiDocument` gets these kinds back. */
function writeOpenApiDocument(root: string, kinds: readonly Kind[]): JsonObject {
  const paths: Record<string, Json> = {};
  const writer = new SchemaWriter();
  const content = Object.fromEntries(PATCH_TYPES.map((type) => [`application/${type}`, {}]));
  for (const kind of kinds) {
    const { group, version } = splitApiVersion(kind.apiVersion);
    const gvk = { group, version, kind: kind.kind };
    const patch = (target: JsonObject): JsonObject => ({ patch: { [GVK]: target, requestBody: { content } } });
    const path = `${root}${kind.namespaced ? "/namespaces/{namespace}" : ""}/${kind.plural}/{name}`;
    paths[path] = patch(gvk);
    if (kind.status) paths[`${path}/status`] = patch(gvk);
    if (kind.scale) paths[`${path}/scale`] = patch({ group: "autoscaling", version: "v1", kind: "Scale" });

    const prefix = kind.custom ? group.split(".").reverse().join(".") : `io.k8s.api.${group || "core"}`;
    const schema = writer.fields(kind.schema, kind.custom === true);
    writer.definitions[`${prefix}.${version}.${kind.kind}`] = { ...schema, [GVK]: [gvk] };
  }
  const info = { title: "Kubernetes", version: "unversioned" };
  return { openapi: "3.0.0", info, paths, components: { schemas: writer.definitions } };
}

class SchemaWriter {
  readonly definitions: Record<string, Json> = {};
  readonly #names = new Map<ObjectSchema["fields"], string>();

  /** A CRD's schema is written `inline`. Built-in objects go by reference, as they may hold themselves. */
  fields(schema: ObjectSchema, inline: boolean): JsonObject {
    const properties = Array.from(schema.fields(), ([name, field]) => [name, this.#write(field, inline)] as const);
    return { type: "object", properties: Object.fromEntries(properties), ...(schema.open && OPEN) };
  }

  #write(schema: Schema, inline: boolean): JsonObject {
    return {
      ...this.#shape(schema, inline),
      ...("atomic" in schema && schema.atomic && { "x-kubernetes-map-type": "atomic" }),
      ...(schema.nullable && { nullable: true }),
      ...(schema.default !== undefined && { default: schema.default }),
    };
  }

  #shape(schema: Schema, inline: boolean): JsonObject {
    switch (schema.type) {
      case "object":
        return inline && !schema.objectMeta ? this.fields(schema, true) : this.#named(schema);
      case "map":
        return { type: "object", additionalProperties: this.#write(schema.values, inline) };
      case "list":
        return {
          type: "array",
          items: this.#write(schema.items, inline),
          "x-kubernetes-list-type": schema.keys ? "map" : schema.set ? "set" : "atomic",
          ...(schema.keys && { "x-kubernetes-list-map-keys": schema.keys }),
        };
      case "any":
        return OPEN;
      case "quantity":
      case "time":
      case "microTime": {
        const name = `io.k8s.apimachinery.pkg.${NAMED[schema.type][0]}`;
        this.definitions[name] = NAMED[schema.type][1];
        return reference(name);
      }
      default:
        return SCALARS[schema.type];
    }
  }

  #named(schema: ObjectSchema): JsonObject {
    let name = this.#names.get(schema.fields);
    if (name === undefined) {
      name = schema.objectMeta ? "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta" : `fake.Type${this.#names.size}`;
      this.#names.set(schema.fields, name);
      this.definitions[name] = this.fields(schema, false);
    }
    return reference(name);
  }
}

function reference(name: string): JsonObject {
  return { allOf: [{ $ref: `#/components/schemas/${name}` }] };
}
