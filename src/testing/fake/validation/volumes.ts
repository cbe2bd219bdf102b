import { compareAmounts } from "../objects/amounts.js";
import { dnsLabel, labelSelector, subdomain } from "./names.js";
import { between, each, exactlyOne, fields, oneOf, required, unlessEmpty, type Field } from "./rules.js";

export function relativePath(field: Field): void {
  if (typeof field.value !== "string") return;
  if (field.value.startsWith("/")) field.invalid("must be a relative path");
  if (field.value.split("/").includes("..")) field.invalid("must not contain '..'");
}

const accessModes = required(each(oneOf("ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod")));
const dataSource = fields({ kind: required(), name: required() });

export const claimSpec = fields(
  {
    accessModes,
    selector: labelSelector,
    storageClassName: unlessEmpty(subdomain),
    volumeMode: oneOf("Block", "Filesystem"),
    dataSource,
    dataSourceRef: dataSource,
  },
  (spec) => {
    const resources = spec.at("resources");
    const storage = resources.entry("storage").holding(resources.at("requests").at("storage").value);
    if (storage.value === undefined) storage.missing();
    else if ((compareAmounts(storage.value, 0) ?? 1) <= 0) storage.invalid("must be greater than zero");
  },
);

function absolutePath(field: Field): void {
  if (!(field.value as string).startsWith("/")) field.invalid("must be an absolute path");
}

/** The sources that a Pod's volume and a PersistentVolume have in common. */
const SOURCES = {
  hostPath: fields({ path: required() }),
  nfs: fields({ server: required(), path: required(absolutePath) }),
  csi: fields({ driver: required() }),
};

export const persistentVolumeSpec = fields({
  accessModes,
  capacity: required(fields({ storage: required() })),
  ...SOURCES,
});

const mode = between(0, 0o777);
const path = required(relativePath);
const keys = each(fields({ key: required(), path, mode }));
const podFields = each(
  fields(
    { path, mode, fieldRef: fields({ fieldPath: required() }) },
    exactlyOne("source", "fieldRef", "resourceFieldRef"),
  ),
);

const projection = fields({
  configMap: fields({ name: required(), items: keys }),
  secret: fields({ name: required(), items: keys }),
  downwardAPI: fields({ items: podFields }),
  serviceAccountToken: fields({ path, expirationSeconds: between(600, 2 ** 32) }),
});

export const volume = fields(
  {
    name: required(dnsLabel),
    configMap: fields({ name: required(), defaultMode: mode, items: keys }),
    secret: fields({ secretName: required(), defaultMode: mode, items: keys }),
    downwardAPI: fields({ defaultMode: mode, items: podFields }),
    projected: fields({ defaultMode: mode, sources: each(projection) }),
    persistentVolumeClaim: fields({ claimName: required() }),
    ephemeral: fields({ volumeClaimTemplate: required(fields({ spec: claimSpec })) }),
    ...SOURCES,
  },
  (field) => {
    const [, second] = field.keys().filter((key) => key !== "name");
    if (second) field.at(second).forbidden("may not specify more than 1 volume type");
  },
);
