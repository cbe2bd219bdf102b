import { isEmpty, listMember, member, textMember, type Json } from "../../../base/json.js";
import { dnsLabel, labels, labelSelector, qualifiedName } from "./names.js";
import { checkMounts, podTemplate } from "./pods.js";
import { all, each, exactlyOne, fields, notNegative, oneOf, required, unlessEmpty, type Field } from "./rules.js";
import { claimSpec } from "./volumes.js";

const restartsAlways = fields({ restartPolicy: oneOf("Always") }, (pod) => {
  if (pod.has("activeDeadlineSeconds")) pod.at("activeDeadlineSeconds").forbidden("is not supported in this template");
});

function selects(selector: Json | undefined, labelSet: Json | undefined): boolean {
  const meets = (requirement: Json): boolean => {
    const [operator, value] = [textMember(requirement, "operator"), member(labelSet, textMember(requirement, "key"))];
    const isAmong =
      value !== undefined && (!operator.endsWith("In") || listMember(requirement, "values").includes(value));
    return isAmong === (operator === "In" || operator === "Exists");
  };
  return (
    Object.entries(member(selector, "matchLabels") ?? {}).every(([key, value]) => member(labelSet, key) === value) &&
    listMember(selector, "matchExpressions").every(meets)
  );
}

function checkSelected(spec: Field, selector = spec.at("selector").value): void {
  const templateLabels = spec.at("template").at("metadata").at("labels");
  if (!selects(selector, templateLabels.value)) templateLabels.invalid("`selector` does not match template `labels`");
}

function notEmpty(selector: Field): void {
  if (isEmpty(selector.value)) selector.invalid("empty selector is invalid");
}

const WORKLOAD = {
  selector: required(labelSelector, notEmpty),
  template: podTemplate(restartsAlways, checkMounts),
  minReadySeconds: notNegative,
};

export function countOrPercent(field: Field): void {
  notNegative(field);
  if (typeof field.value === "string" && !/^\d+%$/.test(field.value)) {
    field.invalid("a valid percent string must be a numeric string followed by an ending '%'");
  }
}

export function atMostAll(field: Field): void {
  countOrPercent(field);
  if (typeof field.value === "string" && parseInt(field.value) > 100) field.invalid("must not be greater than 100%");
}

const isZero = ({ value }: Field): boolean => value === 0 || value === "0%";

const rollingUpdate = fields({ maxUnavailable: atMostAll, maxSurge: countOrPercent }, (field) => {
  const unavailable = field.at("maxUnavailable");
  if (isZero(unavailable) && isZero(field.at("maxSurge"))) unavailable.invalid("may not be 0 when `maxSurge` is 0");
});

const daemonRollingUpdate = all(rollingUpdate, (field) => {
  const surge = field.at("maxSurge");
  if (isZero(surge) || isZero(field.at("maxUnavailable"))) return;
  surge.invalid("may not be set when maxUnavailable is non-zero");
});

function onlyIfRolling(strategy: Field): void {
  const type = strategy.text("type");
  if (type === "RollingUpdate" || !strategy.has("rollingUpdate")) return;
  strategy.at("rollingUpdate").forbidden(`may not be specified when strategy \`type\` is '${type}'`);
}

export const replicaSetSpec = fields(WORKLOAD, checkSelected);

export const deploymentSpec = fields(
  {
    ...WORKLOAD,
    revisionHistoryLimit: notNegative,
    strategy: fields({ type: oneOf("Recreate", "RollingUpdate"), rollingUpdate }, onlyIfRolling),
  },
  checkSelected,
  (spec) => {
    const deadline = spec.at("progressDeadlineSeconds");
    if (Number(deadline.value) <= Number(spec.at("minReadySeconds").value ?? 0)) {
      deadline.invalid("must be greater than minReadySeconds");
    }
  },
);

export const daemonSetSpec = fields(
  {
    ...WORKLOAD,
    revisionHistoryLimit: notNegative,
    updateStrategy: fields({ type: oneOf("OnDelete", "RollingUpdate") }, (strategy) => {
      if (strategy.text("type") === "RollingUpdate") daemonRollingUpdate(strategy.at("rollingUpdate"));
    }),
  },
  checkSelected,
);

export const replicationControllerSpec = fields(
  { ...WORKLOAD, selector: required(labels), template: required(WORKLOAD.template) },
  (spec) => checkSelected(spec, { matchLabels: spec.at("selector").value ?? {} }),
);

const retention = oneOf("Retain", "Delete");

export const statefulSetSpec = fields(
  {
    ...WORKLOAD,
    template: podTemplate(restartsAlways),
    serviceName: unlessEmpty(dnsLabel),
    ordinals: fields({ start: notNegative }),
    podManagementPolicy: oneOf("OrderedReady", "Parallel"),
    updateStrategy: fields(
      { type: oneOf("OnDelete", "RollingUpdate"), rollingUpdate: fields({ partition: notNegative }) },
      onlyIfRolling,
    ),
    persistentVolumeClaimRetentionPolicy: fields({ whenDeleted: retention, whenScaled: retention }),
    volumeClaimTemplates: each(fields({ spec: claimSpec })),
  },
  checkSelected,
  (spec) => {
    const claims = spec.at("volumeClaimTemplates").items();
    checkMounts(
      spec.at("template").at("spec"),
      claims.map((claim) => claim.at("metadata").text("name")),
    );
  },
);

const failureRule = fields(
  {
    action: required(oneOf("Count", "FailIndex", "FailJob", "Ignore")),
    onPodConditions: each(fields({ type: required(qualifiedName) })),
  },
  exactlyOne("condition", "onExitCodes", "onPodConditions"),
);

const jobTemplateSpec = fields(
  {
    template: podTemplate(checkMounts, (pod) => {
      if (pod.text("restartPolicy") === "Always") pod.at("restartPolicy").missing('valid values: "OnFailure", "Never"');
    }),
    parallelism: notNegative,
    completions: notNegative,
    backoffLimit: notNegative,
    activeDeadlineSeconds: notNegative,
    ttlSecondsAfterFinished: notNegative,
    podFailurePolicy: fields({ rules: each(failureRule) }),
    completionMode: oneOf("NonIndexed", "Indexed"),
  },
  (spec) => {
    if (spec.text("completionMode") !== "Indexed" || spec.has("completions")) return;
    spec.at("completions").missing("when completion mode is Indexed");
  },
);

/** Without `manualSelector`, a Job selects by no label but those that a server adds. */
function checkGenerated(spec: Field): void {
  if (spec.at("manualSelector").value === true) return;
  const entries = Object.entries(spec.at("template").at("metadata").at("labels").value ?? {});
  const added = entries.filter(([key]) => /^(batch\.kubernetes\.io\/)?(controller-uid|job-name)$/.test(key));
  const selector = spec.at("selector");
  if (!selects(selector.value, Object.fromEntries(added))) selector.invalid("`selector` not auto-generated");
}

export const jobSpec = all(
  jobTemplateSpec,
  fields({ selector: required(labelSelector) }),
  checkSelected,
  checkGenerated,
);

/** The least and the most of each field of a schedule. */
const CRON_RANGES = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12],
  [0, 6],
] as const;

/** Names of days and months are not looked at. */
function schedule(field: Field): void {
  const text = field.value as string;
  if (/^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every .+)$/.test(text) || text.includes("TZ=")) return;
  const parts = text.trim().split(/\s+/);
  if (parts.length !== 5)
    return field.invalid(`expected exactly 5 fields, found ${parts.length}: [${parts.join(" ")}]`);
  for (const [index, [least, most]] of CRON_RANGES.entries()) {
    const numbers = parts[index]?.replace(/\/\+?\d+/g, "").match(/\d+/g) ?? [];
    const stray = numbers.find((number) => Number(number) < least || Number(number) > most);
    if (stray) field.invalid(`${stray} is not between ${least} and ${most}`);
  }
}

export const cronJobSpec = fields({
  schedule: required(schedule),
  concurrencyPolicy: oneOf("Allow", "Forbid", "Replace"),
  startingDeadlineSeconds: notNegative,
  successfulJobsHistoryLimit: notNegative,
  failedJobsHistoryLimit: notNegative,
  jobTemplate: fields({ spec: jobTemplateSpec }),
});
