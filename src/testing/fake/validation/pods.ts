import { compareAmounts } from "../objects/amounts.js";
import { labelsAndAnnotations } from "./metadata.js";
import {
  configKey,
  dnsLabel,
  ipAddress,
  labels,
  labelSelector,
  labelValue,
  portName,
  portNumber,
  portNumberOrName,
  protocol,
  qualifiedName,
  subdomain,
  valuesFitOperator,
} from "./names.js";
import {
  all,
  between,
  checkDistinct,
  distinct,
  each,
  exactlyOne,
  fields,
  notNegative,
  oneOf,
  positive,
  required,
  unlessEmpty,
  type Field,
  type Rule,
} from "./rules.js";
import { relativePath, volume } from "./volumes.js";

function variableName(field: Field): void {
  if (typeof field.value !== "string" || /^[ -<>-~]+$/.test(field.value)) return;
  field.invalid("a valid environment variable name must consist only of printable ASCII characters other than '='");
}

const exposedField = oneOf(
  ...["metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName", "spec.host"],
  ...["status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"],
);

function fieldPath(field: Field): void {
  if (!/^metadata\.(labels|annotations)\['.+'\]$/.test(field.value as string)) exposedField(field);
}

function exposedResource(field: Field): void {
  if (/^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)$/.test(field.value as string)) return;
  field.invalid("must be a limit or a request, such as `limits.cpu`");
}

const keyReference = fields({ name: required(subdomain), key: required(configKey) });

const variable = fields(
  {
    name: required(variableName),
    valueFrom: fields(
      {
        configMapKeyRef: keyReference,
        secretKeyRef: keyReference,
        fieldRef: fields({ apiVersion: oneOf("v1"), fieldPath: required(fieldPath) }),
        resourceFieldRef: fields({ resource: required(exposedResource) }),
      },
      exactlyOne("source", "fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"),
    ),
  },
  (field) => {
    if (!field.has("value") || !field.has("valueFrom")) return;
    field.at("valueFrom").holding("").invalid("may not be specified when `value` is not empty");
  },
);

/** The name is checked as a prefix, so it may end in a hyphen. */
const wholeReference = fields({
  name: required((name) => subdomain(name.holding((name.value as string).replace(/(?<=.)-$/, "a")))),
});

const variables = fields(
  { prefix: variableName, configMapRef: wholeReference, secretRef: wholeReference },
  exactlyOne("source", "configMapRef", "secretRef"),
);

const ACTIONS = {
  exec: fields({ command: required() }),
  httpGet: fields({ port: portNumberOrName, scheme: oneOf("HTTP", "HTTPS") }),
  tcpSocket: fields({ port: portNumberOrName }),
};

const hook = fields(ACTIONS, exactlyOne("handler type", ...Object.keys(ACTIONS), "sleep"));

const probe = fields(
  {
    ...ACTIONS,
    grpc: fields({ port: portNumber }),
    initialDelaySeconds: notNegative,
    timeoutSeconds: notNegative,
    periodSeconds: notNegative,
    successThreshold: notNegative,
    failureThreshold: notNegative,
  },
  exactlyOne("handler type", ...Object.keys(ACTIONS), "grpc"),
);

const probeThatRestarts = all(probe, fields({ successThreshold: between(1, 1) }));

function amounts(field: Field): void {
  for (const name of field.keys()) {
    const key = field.entry(name).holding(name);
    if (name.includes("/")) qualifiedName(key);
    else if (!/^(cpu|memory|ephemeral-storage|hugepages-.+)$/.test(name)) {
      key.invalid("must be a standard resource for containers");
    }
    if (field.text(name).startsWith("-")) field.entry(name).invalid("must be greater than or equal to 0");
  }
}

const resources = fields({ limits: amounts, requests: amounts }, (field) => {
  const [requests, limits] = [field.at("requests"), field.at("limits")];
  for (const name of requests.keys()) {
    if (compareAmounts(requests.text(name), limits.at(name).value) !== 1) continue;
    requests
      .holding(requests.text(name))
      .invalid(`must be less than or equal to ${name} limit of ${limits.text(name)}`);
  }
});

const id = between(0, 2 ** 31 - 1);
const SECURITY = {
  runAsUser: id,
  runAsGroup: id,
  seccompProfile: fields({ type: required(oneOf("Localhost", "RuntimeDefault", "Unconfined")) }),
};

const container = fields({
  name: required(dnsLabel),
  image: required(),
  imagePullPolicy: oneOf("Always", "IfNotPresent", "Never"),
  terminationMessagePolicy: oneOf("File", "FallbackToLogsOnError"),
  ports: all(
    each(fields({ name: portName, containerPort: portNumber, hostPort: portNumber, protocol })),
    distinct("name"),
  ),
  env: each(variable),
  envFrom: each(variables),
  volumeMounts: all(
    each(fields({ name: required(), mountPath: required(), subPath: relativePath })),
    distinct("mountPath"),
  ),
  resources,
  livenessProbe: probeThatRestarts,
  startupProbe: probeThatRestarts,
  readinessProbe: probe,
  lifecycle: fields({ postStart: hook, preStop: hook }),
  securityContext: fields(SECURITY),
});

/** Only a sidecar has hooks and probes. */
function initContainer(field: Field): void {
  if (field.text("restartPolicy") === "Always") return;
  for (const name of ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"]) {
    if (field.has(name)) field.at(name).forbidden("may not be set for init containers without restartPolicy=Always");
  }
}

function checkNameServers(pod: Field): void {
  const servers = pod.at("dnsConfig").at("nameservers");
  if (pod.text("dnsPolicy") !== "None" || servers.value) return;
  servers.missing("must provide at least one DNS nameserver when `dnsPolicy` is None");
}

const toleration = fields(
  { key: qualifiedName, operator: oneOf("Equal", "Exists"), value: labelValue },
  fields({ effect: oneOf("NoSchedule", "PreferNoSchedule", "NoExecute") }),
  (field) => {
    const [operator, exists] = [field.at("operator"), field.text("operator") === "Exists"];
    if (!field.has("key") && !exists) operator.invalid("operator must be Exists when `key` is empty");
    if (field.has("value") && exists) operator.invalid("value must be empty when `operator` is 'Exists'");
    if (field.has("tolerationSeconds") && field.text("effect") !== "NoExecute") {
      field.at("effect").invalid("effect must be 'NoExecute' when `tolerationSeconds` is set");
    }
  },
);

const weight = between(1, 100);
const nodeOperator = required(oneOf("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"));
const nodeTerm = fields({
  matchExpressions: each(fields({ key: qualifiedName, operator: nodeOperator }, valuesFitOperator)),
});
const podTerm = fields({ labelSelector, namespaceSelector: labelSelector, topologyKey: required(qualifiedName) });
const podAffinity = fields({
  requiredDuringSchedulingIgnoredDuringExecution: each(podTerm),
  preferredDuringSchedulingIgnoredDuringExecution: each(fields({ weight, podAffinityTerm: podTerm })),
});

const affinity = fields({
  nodeAffinity: fields({
    requiredDuringSchedulingIgnoredDuringExecution: fields({
      nodeSelectorTerms: required(
        each(nodeTerm, fields({ matchExpressions: each(fields({ values: each(labelValue) })) })),
      ),
    }),
    preferredDuringSchedulingIgnoredDuringExecution: each(fields({ weight, preference: nodeTerm })),
  }),
  podAffinity,
  podAntiAffinity: podAffinity,
});

const spread = fields({
  maxSkew: positive,
  topologyKey: required(),
  whenUnsatisfiable: oneOf("DoNotSchedule", "ScheduleAnyway"),
  labelSelector,
});

function containersOf(pod: Field): Field[] {
  return [...pod.at("containers").items(), ...pod.at("initContainers").items()];
}

export const podSpec = fields(
  {
    containers: required(each(container)),
    initContainers: each(container, initContainer),
    volumes: all(each(volume), distinct("name")),
    restartPolicy: oneOf("Always", "OnFailure", "Never"),
    dnsPolicy: oneOf("ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"),
    dnsConfig: fields({ nameservers: each(ipAddress) }),
    nodeSelector: labels,
    nodeName: subdomain,
    serviceAccountName: subdomain,
    priorityClassName: subdomain,
    runtimeClassName: unlessEmpty(subdomain),
    hostname: dnsLabel,
    subdomain: dnsLabel,
    activeDeadlineSeconds: between(1, 2 ** 31 - 1),
    hostAliases: each(fields({ ip: ipAddress, hostnames: each(subdomain) })),
    securityContext: fields({ ...SECURITY, fsGroup: id, supplementalGroups: each(id) }),
    tolerations: each(toleration),
    affinity,
    topologySpreadConstraints: each(spread),
  },
  checkNameServers,
  (pod) => checkDistinct(containersOf(pod).map((item) => item.at("name"))),
);

/** Every mount names a volume of the Pod, or one of the `claims` that its StatefulSet adds. */
export function checkMounts(pod: Field, claims: readonly string[] = []): void {
  const volumes = [
    ...claims,
    ...pod
      .at("volumes")
      .items()
      .map((item) => item.text("name")),
  ];
  for (const mount of containersOf(pod).flatMap((item) => item.at("volumeMounts").items())) {
    const name = mount.text("name");
    if (volumes.includes(name)) continue;
    const message = `Not found: ${JSON.stringify(name)}`;
    pod.faults.push({ reason: "FieldValueNotFound", message, field: mount.at("name").path });
  }
}

/** A template, with further rules for its Pod's spec. */
export function podTemplate(...rules: Rule[]): Rule {
  return fields({ metadata: labelsAndAnnotations, spec: all(podSpec, ...rules) });
}
