import type { Manifest } from "../intents.js";

/** One of the few names that groups and strangers meet on. */
export interface Slot {
  /** For a history. */
  readonly title: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly name: string;
  readonly namespace?: string;
  /** The Namespace and the CRD that would take it along. */
  readonly containers: readonly Slot[];
}

export const CRD = "CustomResourceDefinition";

/** `home` always exists. The namespace `away` and the CRD of Gadgets come and go. */
export function slotsOf(seed: number, home: string, thingVersion: () => string) {
  const group = `seed${seed}.example.com`;
  const slot = (apiVersion: string, kind: string, name: string, namespace?: string, ...containers: Slot[]): Slot => {
    const title = `${kind}/${namespace && namespace !== home ? "away/" : ""}${name}`;
    return { title, apiVersion, kind, plural: `${kind.toLowerCase()}s`, name, namespace, containers };
  };
  const away = slot("v1", "Namespace", `away-${seed}`);
  const crd = slot("apiextensions.k8s.io/v1", CRD, `gadgets.${group}`);
  const thing = Object.defineProperty(slot("", "Thing", "p", home), "apiVersion", { get: thingVersion });
  const builtIn = [
    away,
    crd,
    slot("v1", "ConfigMap", "p", home),
    slot("v1", "ConfigMap", "q", home),
    slot("v1", "Secret", "password", home),
    slot("v1", "PersistentVolumeClaim", "data", home),
    slot("v1", "ConfigMap", "p", away.name, away),
    slot("v1", "Secret", "password", away.name, away),
    slot("v1", "PersistentVolumeClaim", "data", away.name, away),
  ];
  const custom = [
    thing,
    slot(`${group}/v1`, "Gadget", "p", home, crd),
    slot(`${group}/v1`, "Gadget", "p", away.name, crd, away),
  ];
  const further = [slot("v1", "Secret", "further", home), slot("v1", "ConfigMap", "further", home)];
  return { away, builtIn, custom, further };
}

export const isContainer = ({ kind }: Slot) => kind === "Namespace" || kind === CRD;
/** Groups apply these with `createOnly`, and with a new value each time. */
export const isPassword = ({ kind }: Slot) => kind === "Secret";
export const isClaim = ({ kind }: Slot) => kind === "PersistentVolumeClaim";

export function collectionOf({ apiVersion, plural, namespace }: Omit<Slot, "title" | "containers">): string {
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/${namespace ? `namespaces/${namespace}/` : ""}${plural}`;
}

export const pathOf = (slot: Omit<Slot, "title" | "containers">) => `${collectionOf(slot)}/${slot.name}`;

export function isAt({ kind, name, namespace }: Slot, object: Manifest): boolean {
  const metadata = object.metadata ?? object;
  return object.kind === kind && metadata.name === name && metadata.namespace === namespace;
}

/** Writers contend for `value`. The annotation that is named after the `writer` is that one's alone. */
export function manifestOf(slot: Slot, writer: string, value: string | undefined): Manifest {
  const { apiVersion, kind, name, namespace } = slot;
  const annotations = { [writer]: "was here", ...(value && !isPassword(slot) && { value }) };
  const manifest = { apiVersion, kind, metadata: { name, ...(namespace && { namespace }), annotations } };
  if (isPassword(slot) && value) return { ...manifest, data: { value: btoa(value) } };
  if (isClaim(slot)) {
    return { ...manifest, spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } };
  }
  return kind === CRD ? { ...manifest, spec: crdOf(name.replace("gadgets.", ""), "Gadget").spec } : manifest;
}

export function valueIn(object: Manifest): string | undefined {
  return object.data?.value ? atob(object.data.value) : object.metadata.annotations?.value;
}

export function crdOf(group: string, kind: string, scope = "Namespaced") {
  const plural = `${kind.toLowerCase()}s`;
  const spec = { type: "object", properties: { revision: { type: "integer" } } };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: CRD,
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: [{ name: "v1", served: true, storage: true, schema }] },
  };
}
