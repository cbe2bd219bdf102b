const capital = (field: string) => field.charAt(0).toUpperCase() + field.slice(1);

/** What a type must hold beside one of its fields before a server looks at the one-ofs in or below that field. */
export const CONTEXTS: Record<string, (field: string) => object> = {
  "admissionregistration.Mutation": (field) => ({ patchType: field === "jsonPatch" ? "JSONPatch" : capital(field) }),
  "apiextensions.CustomResourceConversion": () => ({ strategy: "Webhook" }),
  "autoscaling.MetricSpec": (field) => ({ type: capital(field) }),
  "core.SeccompProfile": () => ({ type: "Localhost" }),
  "flowcontrol.LimitResponse": () => ({ type: "Queue" }),
  "flowcontrol.PriorityLevelConfigurationSpec": (field) => ({ type: capital(field) }),
  "flowcontrol.Subject": (field) => ({ kind: capital(field) }),
  "networking.IngressClassParametersReference": () => ({ scope: "Namespace" }),
  "resource.Device": (field) => (field === "capacity" ? { allowMultipleAllocations: true } : {}),
  "resource.ResourceSliceSpec": (field) => (field === "devices" ? { perDeviceNodeSelection: true } : {}),
};

/** Values for the choices that a server would pass over if they were empty. */
export const SAMPLES: Record<string, unknown> = {
  valueFrom: { fieldRef: { fieldPath: "metadata.name" } },
  webhook: { conversionReviewVersions: ["v1"] },
};

/** Types whose schema speaks of a choice, and why merges leave them alone. */
export const NOT_ONE_OFS: Record<string, string> = {
  "admissionregistration.MutatingWebhook": "The words are about something else.",
  "admissionregistration.ValidatingAdmissionPolicySpec": "One of two lists is needed, and both are allowed.",
  "apiextensions.CustomResourceDefinitionVersion": "A rule across items, and a warning that depends on a flag.",
  "apps.DaemonSetSpec": "The words are about something else.",
  "apps.DaemonSetUpdateStrategy": "A server accepts rollingUpdate beside OnDelete.",
  "apps.StatefulSetSpec": "The words are about something else.",
  "coordination.LeaseSpec": "One field needs another.",
  "core.NodeConfigSource": "It has one choice.",
  "core.PodSpec": "hostPID and shareProcessNamespace are settings of their own, and neither should give way silently.",
  "resource.DeviceClassSpec": "The words are about something else.",
  "resource.DeviceConstraint": "A server accepts both attributes.",
  "resource.DeviceSelector": "It has one choice.",
  "storage.CSIDriverSpec": "A rule across items.",
};
