// Kubernetes' OpenAPI marks almost none of its one-ofs, so they are listed here. A test holds that a real server refuses
// every pair of choices, and that each type whose description speaks of such a rule is accounted for.
import type { OneOf } from "./one-of.js";

/** The sources that both a pod's volume and a PersistentVolume can have. */
const STORAGE = [
  ...["awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "csi", "fc", "flexVolume", "flocker"],
  ...["gcePersistentDisk", "glusterfs", "hostPath", "iscsi", "nfs", "photonPersistentDisk", "portworxVolume"],
  ...["quobyte", "rbd", "scaleIO", "storageos", "vsphereVolume"],
];
const POD_STORAGE = [
  ...["configMap", "downwardAPI", "emptyDir", "ephemeral", "gitRepo", "image", "persistentVolumeClaim", "projected"],
  "secret",
];
const PROFILE = [["type=RuntimeDefault", "type=Unconfined", "localhostProfile"]];
const NODES = ["allNodes", "nodeName", "nodeSelector"];

/** By API group and type, for every version. */
export const BUILT_IN_ONE_OFS: Readonly<Record<string, readonly OneOf[]>> = {
  "admissionregistration.Mutation": [["applyConfiguration", "jsonPatch"]],
  "admissionregistration.ParamRef": [["name", "selector"]],
  "admissionregistration.WebhookClientConfig": [["service", "url"]],
  "apiextensions.CustomResourceConversion": [["strategy=None", "webhook"]],
  "apiextensions.WebhookClientConfig": [["service", "url"]],
  "apps.DeploymentStrategy": [["type=Recreate", "rollingUpdate"]],
  "apps.StatefulSetUpdateStrategy": [["type=OnDelete", "rollingUpdate"]],
  "autoscaling.MetricSpec": [["containerResource", "external", "object", "pods", "resource"]],
  "autoscaling.MetricTarget": [["averageUtilization", "averageValue"]],
  "batch.PodFailurePolicyRule": [["onExitCodes", "onPodConditions"]],
  "core.AppArmorProfile": PROFILE,
  "core.ClusterTrustBundleProjection": [
    ["name", "signerName"],
    ["name", "labelSelector"],
  ],
  "core.DownwardAPIVolumeFile": [["fieldRef", "resourceFieldRef"]],
  "core.EnvFromSource": [["configMapRef", "secretRef"]],
  "core.EnvVar": [["value", "valueFrom"]],
  "core.EnvVarSource": [["configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"]],
  "core.FCVolumeSource": [["targetWWNs", "wwids"]],
  "core.FlockerVolumeSource": [["datasetName", "datasetUUID"]],
  "core.LifecycleHandler": [["exec", "httpGet", "sleep", "tcpSocket"]],
  "core.PersistentVolumeSpec": [[...STORAGE, "local"]],
  "core.PodResourceClaim": [["resourceClaimName", "resourceClaimTemplateName"]],
  "core.Probe": [["exec", "grpc", "httpGet", "tcpSocket"]],
  "core.SeccompProfile": PROFILE,
  "core.Volume": [[...STORAGE, ...POD_STORAGE]],
  "core.VolumeMount": [["subPath", "subPathExpr"]],
  "core.VolumeProjection": [
    ["clusterTrustBundle", "configMap", "downwardAPI", "podCertificate", "secret", "serviceAccountToken"],
  ],
  "flowcontrol.LimitResponse": [["type=Reject", "queuing"]],
  "flowcontrol.PriorityLevelConfigurationSpec": [
    ["exempt", "limited"],
    ["type=Exempt", "limited"],
    ["type=Limited", "exempt"],
  ],
  "flowcontrol.Subject": [["group", "serviceAccount", "user"]],
  "networking.IngressBackend": [["resource", "service"]],
  "networking.IngressClassParametersReference": [["scope=Cluster", "namespace"]],
  "networking.NetworkPolicyPeer": [
    ["ipBlock", "namespaceSelector"],
    ["ipBlock", "podSelector"],
  ],
  "networking.ServiceBackendPort": [["name", "number"]],
  "policy.PodDisruptionBudgetSpec": [["maxUnavailable", "minAvailable"]],
  "rbac.PolicyRule": [
    ["nonResourceURLs", "apiGroups"],
    ["nonResourceURLs", "resourceNames"],
    ["nonResourceURLs", "resources"],
  ],
  "resource.BasicDevice": [NODES],
  "resource.CapacityRequestPolicy": [["validRange", "validValues"]],
  "resource.Device": [NODES],
  "resource.DeviceAttribute": [["bool", "int", "string", "version"]],
  "resource.DeviceRequest": [["deviceClassName", "exactly", "firstAvailable"]],
  "resource.ResourceSliceSpec": [[...NODES, "perDeviceNodeSelection"]],
  "storage.VolumeAttachmentSource": [["inlineVolumeSpec", "persistentVolumeName"]],
};

/** `io.k8s.api.core.v1.Probe` gives `core.Probe`; a type that is not Kubernetes' own gives undefined. */
export function unversionedName(definitionName: string): string | undefined {
  const match = /^io\.k8s\.(?:api|apiextensions-apiserver\.pkg\.apis)\.(\w+)\.v\w+\.(\w+)$/.exec(definitionName);
  return match ? `${match[1]}.${match[2]}` : undefined;
}

/** The one-ofs of the type with this OpenAPI name. */
export function builtInOneOfs(definitionName: string): readonly OneOf[] | undefined {
  return BUILT_IN_ONE_OFS[unversionedName(definitionName) ?? ""];
}
