// What the stable built-in kinds default and drop, by Go type, which OpenAPI does not tell. A type stands after those
// that it holds. What is missing here costs an apply, but a wrong entry could cost a wrong skip, so test/built-ins has
// real servers judge them.
import { textMember } from "../base/json.js";
import { containerPullPolicy, cpuMetric, emptyDirIfNoSource, limitsFrom, policyTypes } from "./derived-defaults.js";
import { scaleDown, scaleUp } from "./derived-defaults.js";
import { allocated, count, defaulted, derived, flag, keptCount, keptFlag, keptQuantity, keptText } from "./field.js";
import { list, listOf, map, mapOf, optional, pointer, struct, text, when, type GoType } from "./field.js";

const OwnerReference: GoType = { apiVersion: keptText, kind: keptText, name: keptText, uid: keptText };
const ObjectMeta: GoType = { name: text, generateName: text, namespace: text, labels: map, annotations: map,
  ownerReferences: listOf(OwnerReference, "uid"), finalizers: list };
const ConfigMap: GoType = { metadata: struct(ObjectMeta), data: map, binaryData: map };
const ObjectReference: GoType = { kind: text, namespace: text, name: text, uid: text, apiVersion: text,
  resourceVersion: text, fieldPath: text };
const EndpointAddress: GoType = { ip: keptText, hostname: text, targetRef: pointer(ObjectReference) };
const EndpointPort: GoType = { name: text, port: keptCount, protocol: defaulted(text, "TCP") };
const EndpointSubset: GoType = { addresses: listOf(EndpointAddress), notReadyAddresses: listOf(EndpointAddress),
  ports: listOf(EndpointPort) };
const Endpoints: GoType = { metadata: struct(ObjectMeta), subsets: listOf(EndpointSubset) };
const EventSource: GoType = { component: text, host: text };
const EventSeries: GoType = { count: count };
const Event: GoType = { metadata: struct(ObjectMeta), involvedObject: struct(ObjectReference), reason: text,
  message: text, source: struct(EventSource), count: count, type: text, series: pointer(EventSeries), action: text,
  related: pointer(ObjectReference), reportingComponent: keptText, reportingInstance: keptText };
const LimitRangeItem: GoType = { type: keptText, max: map, min: map,
  default: derived(map, limitsFrom("default", "max")),
  defaultRequest: derived(map, limitsFrom("defaultRequest", "default", "min")), maxLimitRequestRatio: map };
const LimitRangeSpec: GoType = { limits: listOf(LimitRangeItem) };
const LimitRange: GoType = { metadata: struct(ObjectMeta), spec: struct(LimitRangeSpec) };
const NamespaceSpec: GoType = { finalizers: list };
const NamespaceCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const NamespaceStatus: GoType = { phase: defaulted(text, "Active"), conditions: listOf(NamespaceCondition, "type") };
const Namespace: GoType = { metadata: struct(ObjectMeta), spec: struct(NamespaceSpec),
  status: struct(NamespaceStatus) };
const Taint: GoType = { key: keptText, value: text, effect: keptText };
const ConfigMapNodeConfigSource: GoType = { namespace: keptText, name: keptText, uid: text, resourceVersion: text,
  kubeletConfigKey: keptText };
const NodeConfigSource: GoType = { configMap: pointer(ConfigMapNodeConfigSource) };
const NodeSpec: GoType = { podCIDR: text, podCIDRs: list, providerID: text, unschedulable: flag, taints: listOf(Taint),
  configSource: pointer(NodeConfigSource), externalID: text };
const NodeCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const NodeAddress: GoType = { type: keptText, address: keptText };
const DaemonEndpoint: GoType = { Port: keptCount };
const NodeDaemonEndpoints: GoType = { kubeletEndpoint: struct(DaemonEndpoint) };
const NodeSystemInfo: GoType = { machineID: keptText, systemUUID: keptText, bootID: keptText, kernelVersion: keptText,
  osImage: keptText, containerRuntimeVersion: keptText, kubeletVersion: keptText, kubeProxyVersion: keptText,
  operatingSystem: keptText, architecture: keptText };
const ContainerImage: GoType = { names: list, sizeBytes: count };
const AttachedVolume: GoType = { name: keptText, devicePath: keptText };
const NodeConfigStatus: GoType = { assigned: pointer(NodeConfigSource), active: pointer(NodeConfigSource),
  lastKnownGood: pointer(NodeConfigSource), error: text };
const NodeRuntimeHandler: GoType = { name: keptText };
const NodeStatus: GoType = { capacity: map, allocatable: map, phase: text, conditions: listOf(NodeCondition, "type"),
  addresses: listOf(NodeAddress, "type"), daemonEndpoints: struct(NodeDaemonEndpoints),
  nodeInfo: struct(NodeSystemInfo), images: listOf(ContainerImage), volumesInUse: list,
  volumesAttached: listOf(AttachedVolume), config: pointer(NodeConfigStatus),
  runtimeHandlers: listOf(NodeRuntimeHandler) };
const Node: GoType = { metadata: struct(ObjectMeta), spec: struct(NodeSpec), status: struct(NodeStatus) };
const GCEPersistentDiskVolumeSource: GoType = { pdName: keptText, fsType: text, partition: count, readOnly: flag };
const AWSElasticBlockStoreVolumeSource: GoType = { volumeID: keptText, fsType: text, partition: count, readOnly: flag };
const HostPathVolumeSource: GoType = { path: keptText, type: defaulted(optional, "") };
const GlusterfsPersistentVolumeSource: GoType = { endpoints: keptText, path: keptText, readOnly: flag };
const NFSVolumeSource: GoType = { server: keptText, path: keptText, readOnly: flag };
const SecretReference: GoType = { name: text, namespace: text };
const RBDPersistentVolumeSource: GoType = { monitors: list, image: keptText, fsType: text, pool: defaulted(text, "rbd"),
  user: defaulted(text, "admin"), keyring: defaulted(text, "/etc/ceph/keyring"), secretRef: pointer(SecretReference),
  readOnly: flag };
const ISCSIPersistentVolumeSource: GoType = { targetPortal: keptText, iqn: keptText, lun: keptCount,
  iscsiInterface: defaulted(text, "default"), fsType: text, readOnly: flag, portals: list, chapAuthDiscovery: flag,
  chapAuthSession: flag, secretRef: pointer(SecretReference) };
const CinderPersistentVolumeSource: GoType = { volumeID: keptText, fsType: text, readOnly: flag,
  secretRef: pointer(SecretReference) };
const CephFSPersistentVolumeSource: GoType = { monitors: list, path: text, user: text, secretFile: text,
  secretRef: pointer(SecretReference), readOnly: flag };
const FCVolumeSource: GoType = { targetWWNs: list, fsType: text, readOnly: flag, wwids: list };
const FlockerVolumeSource: GoType = { datasetName: text, datasetUUID: text };
const FlexPersistentVolumeSource: GoType = { driver: keptText, fsType: text, secretRef: pointer(SecretReference),
  readOnly: flag, options: map };
const AzureFilePersistentVolumeSource: GoType = { secretName: keptText, shareName: keptText, readOnly: flag };
const VsphereVirtualDiskVolumeSource: GoType = { volumePath: keptText, fsType: text, storagePolicyName: text,
  storagePolicyID: text };
const QuobyteVolumeSource: GoType = { registry: keptText, volume: keptText, readOnly: flag, user: text, group: text,
  tenant: text };
const AzureDiskVolumeSource: GoType = { diskName: keptText, diskURI: keptText,
  cachingMode: defaulted(optional, "ReadWrite"), fsType: defaulted(optional, "ext4"),
  readOnly: defaulted(optional, false), kind: defaulted(optional, "Shared") };
const PhotonPersistentDiskVolumeSource: GoType = { pdID: keptText, fsType: text };
const PortworxVolumeSource: GoType = { volumeID: keptText, fsType: text, readOnly: flag };
const ScaleIOPersistentVolumeSource: GoType = { gateway: keptText, system: keptText,
  secretRef: pointer(SecretReference), sslEnabled: flag, protectionDomain: text, storagePool: text,
  storageMode: defaulted(text, "ThinProvisioned"), volumeName: text, fsType: defaulted(text, "xfs"), readOnly: flag };
const LocalVolumeSource: GoType = { path: keptText };
const StorageOSPersistentVolumeSource: GoType = { volumeName: text, volumeNamespace: text, fsType: text, readOnly: flag,
  secretRef: pointer(ObjectReference) };
const CSIPersistentVolumeSource: GoType = { driver: keptText, volumeHandle: keptText, readOnly: flag, fsType: text,
  volumeAttributes: map, controllerPublishSecretRef: pointer(SecretReference),
  nodeStageSecretRef: pointer(SecretReference), nodePublishSecretRef: pointer(SecretReference),
  controllerExpandSecretRef: pointer(SecretReference), nodeExpandSecretRef: pointer(SecretReference) };
const NodeSelectorRequirement: GoType = { key: keptText, operator: keptText, values: list };
const NodeSelectorTerm: GoType = { matchExpressions: listOf(NodeSelectorRequirement),
  matchFields: listOf(NodeSelectorRequirement) };
const NodeSelector: GoType = { nodeSelectorTerms: listOf(NodeSelectorTerm) };
const VolumeNodeAffinity: GoType = { required: pointer(NodeSelector) };
const PersistentVolumeSpec: GoType = { capacity: map, gcePersistentDisk: pointer(GCEPersistentDiskVolumeSource),
  awsElasticBlockStore: pointer(AWSElasticBlockStoreVolumeSource), hostPath: pointer(HostPathVolumeSource),
  glusterfs: pointer(GlusterfsPersistentVolumeSource), nfs: pointer(NFSVolumeSource),
  rbd: pointer(RBDPersistentVolumeSource), iscsi: pointer(ISCSIPersistentVolumeSource),
  cinder: pointer(CinderPersistentVolumeSource), cephfs: pointer(CephFSPersistentVolumeSource),
  fc: pointer(FCVolumeSource), flocker: pointer(FlockerVolumeSource), flexVolume: pointer(FlexPersistentVolumeSource),
  azureFile: pointer(AzureFilePersistentVolumeSource), vsphereVolume: pointer(VsphereVirtualDiskVolumeSource),
  quobyte: pointer(QuobyteVolumeSource), azureDisk: pointer(AzureDiskVolumeSource),
  photonPersistentDisk: pointer(PhotonPersistentDiskVolumeSource), portworxVolume: pointer(PortworxVolumeSource),
  scaleIO: pointer(ScaleIOPersistentVolumeSource), local: pointer(LocalVolumeSource),
  storageos: pointer(StorageOSPersistentVolumeSource), csi: pointer(CSIPersistentVolumeSource), accessModes: list,
  claimRef: pointer(ObjectReference), persistentVolumeReclaimPolicy: defaulted(text, "Retain"), storageClassName: text,
  mountOptions: list, volumeMode: defaulted(optional, "Filesystem"), nodeAffinity: pointer(VolumeNodeAffinity) };
const PersistentVolumeStatus: GoType = { phase: defaulted(text, "Pending"), message: text, reason: text };
const PersistentVolume: GoType = { metadata: struct(ObjectMeta), spec: struct(PersistentVolumeSpec),
  status: struct(PersistentVolumeStatus) };
const LabelSelectorRequirement: GoType = { key: keptText, operator: keptText, values: list };
const LabelSelector: GoType = { matchLabels: map, matchExpressions: listOf(LabelSelectorRequirement) };
const VolumeResourceRequirements: GoType = { limits: map, requests: map };
const TypedLocalObjectReference: GoType = { kind: keptText, name: keptText };
const TypedObjectReference: GoType = { kind: keptText, name: keptText };
const PersistentVolumeClaimSpec: GoType = { accessModes: list, selector: pointer(LabelSelector),
  resources: struct(VolumeResourceRequirements), volumeName: text, volumeMode: defaulted(optional, "Filesystem"),
  dataSource: pointer(TypedLocalObjectReference), dataSourceRef: pointer(TypedObjectReference) };
const PersistentVolumeClaimCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const ModifyVolumeStatus: GoType = { targetVolumeAttributesClassName: text, status: keptText };
const PersistentVolumeClaimStatus: GoType = { phase: defaulted(text, "Pending"), accessModes: list, capacity: map,
  conditions: listOf(PersistentVolumeClaimCondition, "type"), allocatedResources: map, allocatedResourceStatuses: map,
  modifyVolumeStatus: pointer(ModifyVolumeStatus) };
const PersistentVolumeClaim: GoType = { metadata: struct(ObjectMeta), spec: struct(PersistentVolumeClaimSpec),
  status: struct(PersistentVolumeClaimStatus) };
const EmptyDirVolumeSource: GoType = { medium: text };
const GitRepoVolumeSource: GoType = { repository: keptText, revision: text, directory: text };
const KeyToPath: GoType = { key: keptText, path: keptText };
const SecretVolumeSource: GoType = { secretName: text, items: listOf(KeyToPath),
  defaultMode: defaulted(optional, 420) };
const LocalObjectReference: GoType = { name: text };
const ISCSIVolumeSource: GoType = { targetPortal: keptText, iqn: keptText, lun: keptCount,
  iscsiInterface: defaulted(text, "default"), fsType: text, readOnly: flag, portals: list, chapAuthDiscovery: flag,
  chapAuthSession: flag, secretRef: pointer(LocalObjectReference) };
const GlusterfsVolumeSource: GoType = { endpoints: keptText, path: keptText, readOnly: flag };
const PersistentVolumeClaimVolumeSource: GoType = { claimName: keptText, readOnly: flag };
const RBDVolumeSource: GoType = { monitors: list, image: keptText, fsType: text, pool: defaulted(text, "rbd"),
  user: defaulted(text, "admin"), keyring: defaulted(text, "/etc/ceph/keyring"),
  secretRef: pointer(LocalObjectReference), readOnly: flag };
const FlexVolumeSource: GoType = { driver: keptText, fsType: text, secretRef: pointer(LocalObjectReference),
  readOnly: flag, options: map };
const CinderVolumeSource: GoType = { volumeID: keptText, fsType: text, readOnly: flag,
  secretRef: pointer(LocalObjectReference) };
const CephFSVolumeSource: GoType = { monitors: list, path: text, user: text, secretFile: text,
  secretRef: pointer(LocalObjectReference), readOnly: flag };
const ObjectFieldSelector: GoType = { apiVersion: defaulted(text, "v1"), fieldPath: keptText };
const ResourceFieldSelector: GoType = { containerName: text, resource: keptText, divisor: keptQuantity };
const DownwardAPIVolumeFile: GoType = { path: keptText, fieldRef: pointer(ObjectFieldSelector),
  resourceFieldRef: pointer(ResourceFieldSelector) };
const DownwardAPIVolumeSource: GoType = { items: listOf(DownwardAPIVolumeFile), defaultMode: defaulted(optional, 420) };
const AzureFileVolumeSource: GoType = { secretName: keptText, shareName: keptText, readOnly: flag };
const ConfigMapVolumeSource: GoType = { name: text, items: listOf(KeyToPath), defaultMode: defaulted(optional, 420) };
const SecretProjection: GoType = { name: text, items: listOf(KeyToPath) };
const DownwardAPIProjection: GoType = { items: listOf(DownwardAPIVolumeFile) };
const ConfigMapProjection: GoType = { name: text, items: listOf(KeyToPath) };
const ServiceAccountTokenProjection: GoType = { audience: text, expirationSeconds: defaulted(optional, 3600),
  path: keptText };
const ClusterTrustBundleProjection: GoType = { labelSelector: pointer(LabelSelector), path: keptText };
const PodCertificateProjection: GoType = { signerName: text, keyType: text, credentialBundlePath: text, keyPath: text,
  certificateChainPath: text };
const VolumeProjection: GoType = { secret: pointer(SecretProjection), downwardAPI: pointer(DownwardAPIProjection),
  configMap: pointer(ConfigMapProjection), serviceAccountToken: pointer(ServiceAccountTokenProjection),
  clusterTrustBundle: pointer(ClusterTrustBundleProjection), podCertificate: pointer(PodCertificateProjection) };
const ProjectedVolumeSource: GoType = { sources: listOf(VolumeProjection), defaultMode: defaulted(optional, 420) };
const ScaleIOVolumeSource: GoType = { gateway: keptText, system: keptText, secretRef: pointer(LocalObjectReference),
  sslEnabled: flag, protectionDomain: text, storagePool: text, storageMode: defaulted(text, "ThinProvisioned"),
  volumeName: text, fsType: defaulted(text, "xfs"), readOnly: flag };
const StorageOSVolumeSource: GoType = { volumeName: text, volumeNamespace: text, fsType: text, readOnly: flag,
  secretRef: pointer(LocalObjectReference) };
const CSIVolumeSource: GoType = { driver: keptText, volumeAttributes: map,
  nodePublishSecretRef: pointer(LocalObjectReference) };
const PersistentVolumeClaimTemplate: GoType = { metadata: struct(ObjectMeta), spec: struct(PersistentVolumeClaimSpec) };
const EphemeralVolumeSource: GoType = { volumeClaimTemplate: pointer(PersistentVolumeClaimTemplate) };
const ImageVolumeSource: GoType = { reference: text, pullPolicy: text };
const Volume: GoType = { name: keptText, hostPath: pointer(HostPathVolumeSource),
  emptyDir: defaulted(pointer(EmptyDirVolumeSource), emptyDirIfNoSource),
  gcePersistentDisk: pointer(GCEPersistentDiskVolumeSource),
  awsElasticBlockStore: pointer(AWSElasticBlockStoreVolumeSource), gitRepo: pointer(GitRepoVolumeSource),
  secret: pointer(SecretVolumeSource), nfs: pointer(NFSVolumeSource), iscsi: pointer(ISCSIVolumeSource),
  glusterfs: pointer(GlusterfsVolumeSource), persistentVolumeClaim: pointer(PersistentVolumeClaimVolumeSource),
  rbd: pointer(RBDVolumeSource), flexVolume: pointer(FlexVolumeSource), cinder: pointer(CinderVolumeSource),
  cephfs: pointer(CephFSVolumeSource), flocker: pointer(FlockerVolumeSource),
  downwardAPI: pointer(DownwardAPIVolumeSource), fc: pointer(FCVolumeSource), azureFile: pointer(AzureFileVolumeSource),
  configMap: pointer(ConfigMapVolumeSource), vsphereVolume: pointer(VsphereVirtualDiskVolumeSource),
  quobyte: pointer(QuobyteVolumeSource), azureDisk: pointer(AzureDiskVolumeSource),
  photonPersistentDisk: pointer(PhotonPersistentDiskVolumeSource), projected: pointer(ProjectedVolumeSource),
  portworxVolume: pointer(PortworxVolumeSource), scaleIO: pointer(ScaleIOVolumeSource),
  storageos: pointer(StorageOSVolumeSource), csi: pointer(CSIVolumeSource), ephemeral: pointer(EphemeralVolumeSource),
  image: pointer(ImageVolumeSource) };
const ContainerPort: GoType = { name: text, hostPort: count, containerPort: keptCount, protocol: defaulted(text, "TCP"),
  hostIP: text };
const ConfigMapEnvSource: GoType = { name: text };
const SecretEnvSource: GoType = { name: text };
const EnvFromSource: GoType = { prefix: text, configMapRef: pointer(ConfigMapEnvSource),
  secretRef: pointer(SecretEnvSource) };
const ConfigMapKeySelector: GoType = { name: text, key: keptText };
const SecretKeySelector: GoType = { name: text, key: keptText };
const FileKeySelector: GoType = { volumeName: keptText, path: keptText, key: keptText,
  optional: defaulted(optional, false) };
const EnvVarSource: GoType = { fieldRef: pointer(ObjectFieldSelector), resourceFieldRef: pointer(ResourceFieldSelector),
  configMapKeyRef: pointer(ConfigMapKeySelector), secretKeyRef: pointer(SecretKeySelector),
  fileKeyRef: pointer(FileKeySelector) };
const EnvVar: GoType = { name: keptText, value: text, valueFrom: pointer(EnvVarSource) };
const ResourceClaim: GoType = { name: keptText, request: text };
const ResourceRequirements: GoType = { limits: map, requests: map, claims: listOf(ResourceClaim, "name") };
const ContainerResizePolicy: GoType = { resourceName: keptText, restartPolicy: keptText };
const ContainerRestartRuleOnExitCodes: GoType = { operator: text, values: list };
const ContainerRestartRule: GoType = { action: text, exitCodes: pointer(ContainerRestartRuleOnExitCodes) };
const VolumeMount: GoType = { name: keptText, readOnly: flag, mountPath: keptText, subPath: text, subPathExpr: text };
const VolumeDevice: GoType = { name: keptText, devicePath: keptText };
const ExecAction: GoType = { command: list };
const HTTPHeader: GoType = { name: keptText, value: keptText };
const HTTPGetAction: GoType = { path: defaulted(text, "/"), port: keptCount, host: text,
  scheme: defaulted(text, "HTTP"), httpHeaders: listOf(HTTPHeader) };
const TCPSocketAction: GoType = { port: keptCount, host: text };
const GRPCAction: GoType = { port: keptCount, service: defaulted(optional, "") };
const Probe: GoType = { exec: pointer(ExecAction), httpGet: pointer(HTTPGetAction), tcpSocket: pointer(TCPSocketAction),
  grpc: pointer(GRPCAction), initialDelaySeconds: count, timeoutSeconds: defaulted(count, 1),
  periodSeconds: defaulted(count, 10), successThreshold: defaulted(count, 1), failureThreshold: defaulted(count, 3) };
const SleepAction: GoType = { seconds: keptCount };
const LifecycleHandler: GoType = { exec: pointer(ExecAction), httpGet: pointer(HTTPGetAction),
  tcpSocket: pointer(TCPSocketAction), sleep: pointer(SleepAction) };
const Lifecycle: GoType = { postStart: pointer(LifecycleHandler), preStop: pointer(LifecycleHandler) };
const Capabilities: GoType = { add: list, drop: list };
const SELinuxOptions: GoType = { user: text, role: text, type: text, level: text };
const SeccompProfile: GoType = { type: keptText };
const AppArmorProfile: GoType = { type: keptText };
const SecurityContext: GoType = { capabilities: pointer(Capabilities), seLinuxOptions: pointer(SELinuxOptions),
  seccompProfile: pointer(SeccompProfile), appArmorProfile: pointer(AppArmorProfile) };
const Container: GoType = { name: keptText, image: text, command: list, args: list, workingDir: text,
  ports: listOf(ContainerPort, "containerPort", "protocol"), envFrom: listOf(EnvFromSource),
  env: listOf(EnvVar, "name"), resources: struct(ResourceRequirements), resizePolicy: listOf(ContainerResizePolicy),
  restartPolicyRules: listOf(ContainerRestartRule), volumeMounts: listOf(VolumeMount, "mountPath"),
  volumeDevices: listOf(VolumeDevice, "devicePath"), livenessProbe: pointer(Probe), readinessProbe: pointer(Probe),
  startupProbe: pointer(Probe), lifecycle: pointer(Lifecycle),
  terminationMessagePath: defaulted(text, "/dev/termination-log"), terminationMessagePolicy: defaulted(text, "File"),
  imagePullPolicy: defaulted(text, containerPullPolicy), securityContext: pointer(SecurityContext), stdin: flag,
  stdinOnce: flag, tty: flag };
const EphemeralContainer: GoType = { ...Container, targetContainerName: text };
const Sysctl: GoType = { name: keptText, value: keptText };
const PodSecurityContext: GoType = { seLinuxOptions: pointer(SELinuxOptions), supplementalGroups: list,
  sysctls: listOf(Sysctl), seccompProfile: pointer(SeccompProfile), appArmorProfile: pointer(AppArmorProfile) };
const PreferredSchedulingTerm: GoType = { weight: keptCount, preference: struct(NodeSelectorTerm) };
const NodeAffinity: GoType = { requiredDuringSchedulingIgnoredDuringExecution: pointer(NodeSelector),
  preferredDuringSchedulingIgnoredDuringExecution: listOf(PreferredSchedulingTerm) };
const PodAffinityTerm: GoType = { labelSelector: pointer(LabelSelector), namespaces: list, topologyKey: keptText,
  namespaceSelector: pointer(LabelSelector), matchLabelKeys: list, mismatchLabelKeys: list };
const WeightedPodAffinityTerm: GoType = { weight: keptCount, podAffinityTerm: struct(PodAffinityTerm) };
const PodAffinity: GoType = { requiredDuringSchedulingIgnoredDuringExecution: listOf(PodAffinityTerm),
  preferredDuringSchedulingIgnoredDuringExecution: listOf(WeightedPodAffinityTerm) };
const PodAntiAffinity: GoType = { requiredDuringSchedulingIgnoredDuringExecution: listOf(PodAffinityTerm),
  preferredDuringSchedulingIgnoredDuringExecution: listOf(WeightedPodAffinityTerm) };
const Affinity: GoType = { nodeAffinity: pointer(NodeAffinity), podAffinity: pointer(PodAffinity),
  podAntiAffinity: pointer(PodAntiAffinity) };
const Toleration: GoType = { key: text, operator: text, value: text, effect: text };
const HostAlias: GoType = { ip: keptText, hostnames: list };
const PodDNSConfigOption: GoType = { name: text };
const PodDNSConfig: GoType = { nameservers: list, searches: list, options: listOf(PodDNSConfigOption) };
const PodReadinessGate: GoType = { conditionType: keptText };
const TopologySpreadConstraint: GoType = { maxSkew: keptCount, topologyKey: keptText, whenUnsatisfiable: keptText,
  labelSelector: pointer(LabelSelector), matchLabelKeys: list };
const PodOS: GoType = { name: keptText };
const PodSchedulingGate: GoType = { name: keptText };
const PodResourceClaim: GoType = { name: keptText };
const PodSpec: GoType = { volumes: listOf(Volume, "name"), initContainers: listOf(Container, "name"),
  containers: listOf(Container, "name"), ephemeralContainers: listOf(EphemeralContainer, "name"),
  restartPolicy: defaulted(text, "Always"), terminationGracePeriodSeconds: defaulted(optional, 30),
  dnsPolicy: defaulted(text, "ClusterFirst"), nodeSelector: map,
  serviceAccountName: defaulted(text, (pod) => pod.serviceAccount),
  serviceAccount: derived(text, (pod) => pod.serviceAccountName), nodeName: text, hostNetwork: flag, hostPID: flag,
  hostIPC: flag, securityContext: defaulted(pointer(PodSecurityContext), {}),
  imagePullSecrets: listOf(LocalObjectReference, "name"), hostname: text, subdomain: text, affinity: pointer(Affinity),
  schedulerName: defaulted(text, "default-scheduler"), tolerations: listOf(Toleration),
  hostAliases: listOf(HostAlias, "ip"), priorityClassName: text, dnsConfig: pointer(PodDNSConfig),
  readinessGates: listOf(PodReadinessGate), overhead: map,
  topologySpreadConstraints: listOf(TopologySpreadConstraint, "topologyKey", "whenUnsatisfiable"), os: pointer(PodOS),
  schedulingGates: listOf(PodSchedulingGate, "name"), resourceClaims: listOf(PodResourceClaim, "name"),
  resources: pointer(ResourceRequirements) };
const PodCondition: GoType = { type: keptText, observedGeneration: count, status: keptText, reason: text,
  message: text };
const HostIP: GoType = { ip: keptText };
const PodIP: GoType = { ip: keptText };
const ContainerStateWaiting: GoType = { reason: text, message: text };
const ContainerStateTerminated: GoType = { exitCode: keptCount, signal: count, reason: text, message: text,
  containerID: text };
const ContainerState: GoType = { waiting: pointer(ContainerStateWaiting),
  terminated: pointer(ContainerStateTerminated) };
const VolumeMountStatus: GoType = { name: keptText, mountPath: keptText, readOnly: flag };
const LinuxContainerUser: GoType = { uid: keptCount, gid: keptCount, supplementalGroups: list };
const ContainerUser: GoType = { linux: pointer(LinuxContainerUser) };
const ResourceHealth: GoType = { resourceID: keptText, health: text };
const ResourceStatus: GoType = { name: keptText, resources: listOf(ResourceHealth, "resourceID") };
const ContainerStatus: GoType = { name: keptText, state: struct(ContainerState), lastState: struct(ContainerState),
  ready: keptFlag, restartCount: keptCount, image: keptText, imageID: keptText, containerID: text,
  allocatedResources: map, resources: pointer(ResourceRequirements),
  volumeMounts: listOf(VolumeMountStatus, "mountPath"), user: pointer(ContainerUser),
  allocatedResourcesStatus: listOf(ResourceStatus, "name") };
const PodResourceClaimStatus: GoType = { name: keptText };
const ContainerExtendedResourceRequest: GoType = { containerName: keptText, resourceName: keptText,
  requestName: keptText };
const PodExtendedResourceClaimStatus: GoType = { requestMappings: listOf(ContainerExtendedResourceRequest),
  resourceClaimName: keptText };
const PodStatus: GoType = { observedGeneration: count, phase: text, conditions: listOf(PodCondition, "type"),
  message: text, reason: text, nominatedNodeName: text, hostIP: text, hostIPs: listOf(HostIP), podIP: text,
  podIPs: listOf(PodIP, "ip"), initContainerStatuses: listOf(ContainerStatus),
  containerStatuses: listOf(ContainerStatus), qosClass: text, ephemeralContainerStatuses: listOf(ContainerStatus),
  resize: text, resourceClaimStatuses: listOf(PodResourceClaimStatus, "name"),
  extendedResourceClaimStatus: pointer(PodExtendedResourceClaimStatus) };
const Pod: GoType = { metadata: struct(ObjectMeta), spec: struct(PodSpec), status: struct(PodStatus) };
const PodTemplateSpec: GoType = { metadata: struct(ObjectMeta), spec: struct(PodSpec) };
const PodTemplate: GoType = { metadata: struct(ObjectMeta), template: struct(PodTemplateSpec) };
const ReplicationControllerSpec: GoType = { replicas: defaulted(optional, 1), minReadySeconds: count, selector: map,
  template: pointer(PodTemplateSpec) };
const ReplicationControllerCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const ReplicationControllerStatus: GoType = { replicas: keptCount, fullyLabeledReplicas: count, readyReplicas: count,
  availableReplicas: count, observedGeneration: count, conditions: listOf(ReplicationControllerCondition, "type") };
const ReplicationController: GoType = { metadata: struct(ObjectMeta), spec: struct(ReplicationControllerSpec),
  status: struct(ReplicationControllerStatus) };
const ScopedResourceSelectorRequirement: GoType = { scopeName: keptText, operator: keptText, values: list };
const ScopeSelector: GoType = { matchExpressions: listOf(ScopedResourceSelectorRequirement) };
const ResourceQuotaSpec: GoType = { hard: map, scopes: list, scopeSelector: pointer(ScopeSelector) };
const ResourceQuotaStatus: GoType = { hard: map, used: map };
const ResourceQuota: GoType = { metadata: struct(ObjectMeta), spec: struct(ResourceQuotaSpec),
  status: struct(ResourceQuotaStatus) };
const Secret: GoType = { metadata: struct(ObjectMeta), data: map, stringData: map, type: defaulted(text, "Opaque") };
const ServicePort: GoType = { name: text, protocol: defaulted(text, "TCP"), port: keptCount,
  targetPort: defaulted(keptCount, (port) => port.port), nodePort: allocated(count) };
const ServiceSpec: GoType = { ports: listOf(ServicePort, "port", "protocol"), selector: map, clusterIP: allocated(text),
  clusterIPs: allocated(list), type: defaulted(text, "ClusterIP"), externalIPs: list,
  sessionAffinity: defaulted(text, "None"), loadBalancerIP: text, loadBalancerSourceRanges: list, externalName: text,
  externalTrafficPolicy: defaulted(text, when("type", ["NodePort", "LoadBalancer"], "Cluster")),
  healthCheckNodePort: allocated(count), publishNotReadyAddresses: flag,
  sessionAffinityConfig: defaulted(optional,
    when("sessionAffinity", ["ClientIP"], { clientIP: { timeoutSeconds: 10800 } })),
  ipFamilies: allocated(list),
  allocateLoadBalancerNodePorts: defaulted(optional, when("type", ["LoadBalancer"], true), 29),
  internalTrafficPolicy: defaulted(optional, when("type", ["ClusterIP", "NodePort", "LoadBalancer"], "Cluster"), 29) };
const PortStatus: GoType = { port: keptCount, protocol: keptText };
const LoadBalancerIngress: GoType = { ip: text, hostname: text, ports: listOf(PortStatus) };
const LoadBalancerStatus: GoType = { ingress: listOf(LoadBalancerIngress) };
const Condition: GoType = { type: keptText, status: keptText, observedGeneration: count, reason: keptText,
  message: keptText };
const ServiceStatus: GoType = { loadBalancer: struct(LoadBalancerStatus), conditions: listOf(Condition, "type") };
const Service: GoType = { metadata: struct(ObjectMeta), spec: struct(ServiceSpec), status: struct(ServiceStatus) };
const ServiceAccount: GoType = { metadata: struct(ObjectMeta), secrets: listOf(ObjectReference, "name"),
  imagePullSecrets: listOf(LocalObjectReference) };
const ServiceReference: GoType = { namespace: keptText, name: keptText, port: defaulted(optional, 443) };
const WebhookClientConfig: GoType = { service: pointer(ServiceReference), caBundle: text };
const RuleWithOperations: GoType = { operations: list, apiGroups: list, apiVersions: list, resources: list,
  scope: defaulted(optional, "*") };
const MatchCondition: GoType = { name: keptText, expression: keptText };
const MutatingWebhook: GoType = { name: keptText, clientConfig: struct(WebhookClientConfig),
  rules: listOf(RuleWithOperations), failurePolicy: defaulted(optional, "Fail"),
  matchPolicy: defaulted(optional, "Equivalent"), namespaceSelector: defaulted(pointer(LabelSelector), {}),
  objectSelector: defaulted(pointer(LabelSelector), {}), timeoutSeconds: defaulted(optional, 10),
  admissionReviewVersions: list, reinvocationPolicy: defaulted(optional, "Never"),
  matchConditions: listOf(MatchCondition, "name") };
const MutatingWebhookConfiguration: GoType = { metadata: struct(ObjectMeta),
  webhooks: listOf(MutatingWebhook, "name") };
const ParamKind: GoType = { apiVersion: text, kind: text };
const NamedRuleWithOperations: GoType = { resourceNames: list, operations: list, apiGroups: list, apiVersions: list,
  resources: list, scope: defaulted(optional, "*") };
const MatchResources: GoType = { namespaceSelector: defaulted(pointer(LabelSelector), {}),
  objectSelector: defaulted(pointer(LabelSelector), {}), resourceRules: listOf(NamedRuleWithOperations),
  excludeResourceRules: listOf(NamedRuleWithOperations), matchPolicy: defaulted(optional, "Equivalent") };
const Validation: GoType = { expression: keptText, message: text, messageExpression: text };
const AuditAnnotation: GoType = { key: keptText, valueExpression: keptText };
const Variable: GoType = { name: keptText, expression: keptText };
const ValidatingAdmissionPolicySpec: GoType = { paramKind: pointer(ParamKind),
  matchConstraints: pointer(MatchResources), validations: listOf(Validation),
  failurePolicy: defaulted(optional, "Fail"), auditAnnotations: listOf(AuditAnnotation),
  matchConditions: listOf(MatchCondition, "name"), variables: listOf(Variable, "name") };
const ExpressionWarning: GoType = { fieldRef: keptText, warning: keptText };
const TypeChecking: GoType = { expressionWarnings: listOf(ExpressionWarning) };
const ValidatingAdmissionPolicyStatus: GoType = { observedGeneration: count, typeChecking: pointer(TypeChecking),
  conditions: listOf(Condition, "type") };
const ValidatingAdmissionPolicy: GoType = { metadata: struct(ObjectMeta), spec: struct(ValidatingAdmissionPolicySpec),
  status: struct(ValidatingAdmissionPolicyStatus) };
const ParamRef: GoType = { name: text, namespace: text, selector: pointer(LabelSelector) };
const ValidatingAdmissionPolicyBindingSpec: GoType = { policyName: text, paramRef: pointer(ParamRef),
  matchResources: pointer(MatchResources), validationActions: list };
const ValidatingAdmissionPolicyBinding: GoType = { metadata: struct(ObjectMeta),
  spec: struct(ValidatingAdmissionPolicyBindingSpec) };
const ValidatingWebhook: GoType = { name: keptText, clientConfig: struct(WebhookClientConfig),
  rules: listOf(RuleWithOperations), failurePolicy: defaulted(optional, "Fail"),
  matchPolicy: defaulted(optional, "Equivalent"), namespaceSelector: defaulted(pointer(LabelSelector), {}),
  objectSelector: defaulted(pointer(LabelSelector), {}), timeoutSeconds: defaulted(optional, 10),
  admissionReviewVersions: list, matchConditions: listOf(MatchCondition, "name") };
const ValidatingWebhookConfiguration: GoType = { metadata: struct(ObjectMeta),
  webhooks: listOf(ValidatingWebhook, "name") };
const CustomResourceDefinitionNames: GoType = { plural: keptText,
  singular: defaulted(text, (names) => textMember(names, "kind").toLowerCase() || undefined), shortNames: list,
  kind: keptText, listKind: defaulted(text, (names) => (names.kind ? `${textMember(names, "kind")}List` : undefined)),
  categories: list };
const ExternalDocumentation: GoType = { description: text, url: text };
const ValidationRule: GoType = { rule: keptText, message: text, messageExpression: text, fieldPath: text };
const JSONSchemaProps: GoType = { id: text, $schema: text, description: text, type: text, format: text, title: text,
  exclusiveMaximum: flag, exclusiveMinimum: flag, pattern: text, uniqueItems: flag, enum: list, required: list,
  dependencies: map, externalDocs: pointer(ExternalDocumentation), nullable: flag,
  "x-kubernetes-embedded-resource": flag, "x-kubernetes-int-or-string": flag, "x-kubernetes-list-map-keys": list,
  "x-kubernetes-validations": listOf(ValidationRule, "rule") };
Object.assign(JSONSchemaProps, { items: pointer(JSONSchemaProps), allOf: listOf(JSONSchemaProps),
  oneOf: listOf(JSONSchemaProps), anyOf: listOf(JSONSchemaProps), not: pointer(JSONSchemaProps),
  properties: mapOf(JSONSchemaProps), additionalProperties: pointer(JSONSchemaProps),
  patternProperties: mapOf(JSONSchemaProps), additionalItems: pointer(JSONSchemaProps),
  definitions: mapOf(JSONSchemaProps) });
const CustomResourceValidation: GoType = { openAPIV3Schema: pointer(JSONSchemaProps) };
const CustomResourceSubresourceScale: GoType = { specReplicasPath: keptText, statusReplicasPath: keptText };
const CustomResourceSubresources: GoType = { scale: pointer(CustomResourceSubresourceScale) };
const CustomResourceColumnDefinition: GoType = { name: keptText, type: keptText, format: text, description: text,
  priority: count, jsonPath: keptText };
const SelectableField: GoType = { jsonPath: keptText };
const CustomResourceDefinitionVersion: GoType = { name: keptText, served: keptFlag, storage: keptFlag, deprecated: flag,
  schema: pointer(CustomResourceValidation), subresources: pointer(CustomResourceSubresources),
  additionalPrinterColumns: listOf(CustomResourceColumnDefinition), selectableFields: listOf(SelectableField) };
const ApiextensionsServiceReference: GoType = { namespace: keptText, name: keptText, port: defaulted(optional, 443) };
const ApiextensionsWebhookClientConfig: GoType = { service: pointer(ApiextensionsServiceReference), caBundle: text };
const WebhookConversion: GoType = { clientConfig: pointer(ApiextensionsWebhookClientConfig) };
const CustomResourceConversion: GoType = { strategy: keptText, webhook: pointer(WebhookConversion) };
const CustomResourceDefinitionSpec: GoType = { group: keptText, names: struct(CustomResourceDefinitionNames),
  scope: keptText, versions: listOf(CustomResourceDefinitionVersion),
  conversion: defaulted(pointer(CustomResourceConversion), { strategy: "None" }), preserveUnknownFields: flag };
const CustomResourceDefinitionCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const CustomResourceDefinitionStatus: GoType = { conditions: listOf(CustomResourceDefinitionCondition, "type"),
  acceptedNames: struct(CustomResourceDefinitionNames), storedVersions: list };
const CustomResourceDefinition: GoType = { metadata: struct(ObjectMeta), spec: struct(CustomResourceDefinitionSpec),
  status: struct(CustomResourceDefinitionStatus) };
const ApiregistrationServiceReference: GoType = { namespace: text, name: text, port: defaulted(optional, 443) };
const APIServiceSpec: GoType = { service: pointer(ApiregistrationServiceReference), group: text, version: text,
  insecureSkipTLSVerify: flag, caBundle: text, groupPriorityMinimum: keptCount, versionPriority: keptCount };
const APIServiceCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const APIServiceStatus: GoType = { conditions: listOf(APIServiceCondition, "type") };
const APIService: GoType = { metadata: struct(ObjectMeta), spec: struct(APIServiceSpec),
  status: struct(APIServiceStatus) };
const ControllerRevision: GoType = { metadata: struct(ObjectMeta), revision: keptCount };
const RollingUpdateDaemonSet: GoType = { maxUnavailable: defaulted(optional, 1), maxSurge: defaulted(optional, 0) };
const DaemonSetUpdateStrategy: GoType = { type: defaulted(text, "RollingUpdate"),
  rollingUpdate: defaulted(pointer(RollingUpdateDaemonSet), when("type", ["RollingUpdate"], {})) };
const DaemonSetSpec: GoType = { selector: pointer(LabelSelector), template: struct(PodTemplateSpec),
  updateStrategy: struct(DaemonSetUpdateStrategy), minReadySeconds: count,
  revisionHistoryLimit: defaulted(optional, 10) };
const DaemonSetCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const DaemonSetStatus: GoType = { currentNumberScheduled: keptCount, numberMisscheduled: keptCount,
  desiredNumberScheduled: keptCount, numberReady: keptCount, observedGeneration: count, updatedNumberScheduled: count,
  numberAvailable: count, numberUnavailable: count, conditions: listOf(DaemonSetCondition, "type") };
const DaemonSet: GoType = { metadata: struct(ObjectMeta), spec: struct(DaemonSetSpec),
  status: struct(DaemonSetStatus) };
const RollingUpdateDeployment: GoType = { maxUnavailable: defaulted(optional, "25%"),
  maxSurge: defaulted(optional, "25%") };
const DeploymentStrategy: GoType = { type: defaulted(text, "RollingUpdate"),
  rollingUpdate: defaulted(pointer(RollingUpdateDeployment), when("type", ["RollingUpdate"], {})) };
const DeploymentSpec: GoType = { replicas: defaulted(optional, 1), selector: pointer(LabelSelector),
  template: struct(PodTemplateSpec), strategy: struct(DeploymentStrategy), minReadySeconds: count,
  revisionHistoryLimit: defaulted(optional, 10), paused: flag, progressDeadlineSeconds: defaulted(optional, 600) };
const DeploymentCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const DeploymentStatus: GoType = { observedGeneration: count, replicas: count, updatedReplicas: count,
  readyReplicas: count, availableReplicas: count, unavailableReplicas: count,
  conditions: listOf(DeploymentCondition, "type") };
const Deployment: GoType = { metadata: struct(ObjectMeta), spec: struct(DeploymentSpec),
  status: struct(DeploymentStatus) };
const ReplicaSetSpec: GoType = { replicas: defaulted(optional, 1), minReadySeconds: count,
  selector: pointer(LabelSelector), template: struct(PodTemplateSpec) };
const ReplicaSetCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const ReplicaSetStatus: GoType = { replicas: keptCount, fullyLabeledReplicas: count, readyReplicas: count,
  availableReplicas: count, observedGeneration: count, conditions: listOf(ReplicaSetCondition, "type") };
const ReplicaSet: GoType = { metadata: struct(ObjectMeta), spec: struct(ReplicaSetSpec),
  status: struct(ReplicaSetStatus) };
const RollingUpdateStatefulSetStrategy: GoType = { partition: defaulted(optional, 0) };
const StatefulSetUpdateStrategy: GoType = { type: defaulted(text, "RollingUpdate"),
  rollingUpdate: defaulted(pointer(RollingUpdateStatefulSetStrategy), (_, sent) => (sent.type ? undefined : {})) };
const StatefulSetPersistentVolumeClaimRetentionPolicy: GoType = { whenDeleted: defaulted(text, "Retain"),
  whenScaled: defaulted(text, "Retain") };
const StatefulSetOrdinals: GoType = { start: keptCount };
const ClaimTemplate: GoType = { ...PersistentVolumeClaim, apiVersion: derived(text, () => "v1"),
  kind: derived(text, () => "PersistentVolumeClaim") };
const StatefulSetSpec: GoType = { replicas: defaulted(optional, 1), selector: pointer(LabelSelector),
  template: struct(PodTemplateSpec), volumeClaimTemplates: listOf(ClaimTemplate), serviceName: keptText,
  podManagementPolicy: defaulted(text, "OrderedReady"), updateStrategy: struct(StatefulSetUpdateStrategy),
  revisionHistoryLimit: defaulted(optional, 10), minReadySeconds: count,
  persistentVolumeClaimRetentionPolicy: defaulted(pointer(StatefulSetPersistentVolumeClaimRetentionPolicy), {}, 29),
  ordinals: pointer(StatefulSetOrdinals) };
const StatefulSetCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const StatefulSetStatus: GoType = { observedGeneration: count, replicas: keptCount, readyReplicas: count,
  currentReplicas: count, updatedReplicas: count, currentRevision: text, updateRevision: text,
  conditions: listOf(StatefulSetCondition, "type"), availableReplicas: keptCount };
const StatefulSet: GoType = { metadata: struct(ObjectMeta), spec: struct(StatefulSetSpec),
  status: struct(StatefulSetStatus) };
const CrossVersionObjectReference: GoType = { kind: keptText, name: keptText, apiVersion: text };
const MetricTarget: GoType = { type: keptText };
const MetricIdentifier: GoType = { name: keptText, selector: pointer(LabelSelector) };
const ObjectMetricSource: GoType = { describedObject: struct(CrossVersionObjectReference), target: struct(MetricTarget),
  metric: struct(MetricIdentifier) };
const PodsMetricSource: GoType = { metric: struct(MetricIdentifier), target: struct(MetricTarget) };
const ResourceMetricSource: GoType = { name: keptText, target: struct(MetricTarget) };
const ContainerResourceMetricSource: GoType = { name: keptText, target: struct(MetricTarget), container: keptText };
const ExternalMetricSource: GoType = { metric: struct(MetricIdentifier), target: struct(MetricTarget) };
const MetricSpec: GoType = { type: keptText, object: pointer(ObjectMetricSource), pods: pointer(PodsMetricSource),
  resource: pointer(ResourceMetricSource), containerResource: pointer(ContainerResourceMetricSource),
  external: pointer(ExternalMetricSource) };
const HPAScalingPolicy: GoType = { type: keptText, value: keptCount, periodSeconds: keptCount };
// An empty list of policies gets no default, and is refused.
const HPAScalingRules: GoType = { policies: pointer(HPAScalingPolicy) };
const HorizontalPodAutoscalerBehavior: GoType = { scaleUp: derived(pointer(HPAScalingRules), scaleUp),
  scaleDown: derived(pointer(HPAScalingRules), scaleDown) };
const HorizontalPodAutoscalerSpec: GoType = { scaleTargetRef: struct(CrossVersionObjectReference),
  minReplicas: defaulted(optional, 1), maxReplicas: keptCount, metrics: defaulted(listOf(MetricSpec), cpuMetric),
  behavior: pointer(HorizontalPodAutoscalerBehavior) };
const MetricValueStatus: GoType = {};
const ObjectMetricStatus: GoType = { metric: struct(MetricIdentifier), current: struct(MetricValueStatus),
  describedObject: struct(CrossVersionObjectReference) };
const PodsMetricStatus: GoType = { metric: struct(MetricIdentifier), current: struct(MetricValueStatus) };
const ResourceMetricStatus: GoType = { name: keptText, current: struct(MetricValueStatus) };
const ContainerResourceMetricStatus: GoType = { name: keptText, current: struct(MetricValueStatus),
  container: keptText };
const ExternalMetricStatus: GoType = { metric: struct(MetricIdentifier), current: struct(MetricValueStatus) };
const MetricStatus: GoType = { type: keptText, object: pointer(ObjectMetricStatus), pods: pointer(PodsMetricStatus),
  resource: pointer(ResourceMetricStatus), containerResource: pointer(ContainerResourceMetricStatus),
  external: pointer(ExternalMetricStatus) };
const HorizontalPodAutoscalerCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const HorizontalPodAutoscalerStatus: GoType = { currentReplicas: count, desiredReplicas: keptCount,
  currentMetrics: listOf(MetricStatus), conditions: listOf(HorizontalPodAutoscalerCondition, "type") };
const HorizontalPodAutoscaler: GoType = { metadata: struct(ObjectMeta), spec: struct(HorizontalPodAutoscalerSpec),
  status: struct(HorizontalPodAutoscalerStatus) };
const V1CrossVersionObjectReference: GoType = { kind: keptText, name: keptText, apiVersion: text };
const V1HorizontalPodAutoscalerSpec: GoType = { scaleTargetRef: struct(V1CrossVersionObjectReference),
  minReplicas: defaulted(optional, 1), maxReplicas: keptCount };
const V1HorizontalPodAutoscalerStatus: GoType = { currentReplicas: keptCount, desiredReplicas: keptCount };
const V1HorizontalPodAutoscaler: GoType = { metadata: struct(ObjectMeta), spec: struct(V1HorizontalPodAutoscalerSpec),
  status: struct(V1HorizontalPodAutoscalerStatus) };
const PodFailurePolicyOnExitCodesRequirement: GoType = { operator: keptText, values: list };
const PodFailurePolicyOnPodConditionsPattern: GoType = { type: keptText, status: defaulted(keptText, "True", 34) };
const PodFailurePolicyRule: GoType = { action: keptText, onExitCodes: pointer(PodFailurePolicyOnExitCodesRequirement),
  onPodConditions: listOf(PodFailurePolicyOnPodConditionsPattern) };
const PodFailurePolicy: GoType = { rules: listOf(PodFailurePolicyRule) };
const SuccessPolicyRule: GoType = {};
const SuccessPolicy: GoType = { rules: listOf(SuccessPolicyRule) };
const JobSpec: GoType = { podFailurePolicy: pointer(PodFailurePolicy), successPolicy: pointer(SuccessPolicy),
  selector: pointer(LabelSelector), template: struct(PodTemplateSpec) };
// A CronJob's template gets this default only in later versions, and those of DefaultedJobSpec never.
const DefaultedPodFailurePolicy: GoType = { rules: listOf({ ...PodFailurePolicyRule,
  onPodConditions: listOf({ type: keptText, status: defaulted(keptText, "True") }) }) };
const DefaultedJobSpec: GoType = { ...JobSpec, podFailurePolicy: pointer(DefaultedPodFailurePolicy),
  parallelism: defaulted(optional, 1),
  completions: defaulted(optional, (_, sent) => (sent.parallelism === undefined ? 1 : undefined)),
  backoffLimit: defaulted(optional, (job) => (job.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1)),
  manualSelector: defaulted(optional, false, 29), completionMode: defaulted(optional, "NonIndexed", 29),
  suspend: defaulted(optional, false, 29),
  podReplacementPolicy: defaulted(optional, (job) => (job.podFailurePolicy ? "Failed" : "TerminatingOrFailed"), 29) };
const JobTemplateSpec: GoType = { metadata: struct(ObjectMeta), spec: struct(JobSpec) };
const CronJobSpec: GoType = { schedule: keptText, concurrencyPolicy: defaulted(text, "Allow"),
  suspend: defaulted(optional, false), jobTemplate: struct(JobTemplateSpec),
  successfulJobsHistoryLimit: defaulted(optional, 3), failedJobsHistoryLimit: defaulted(optional, 1) };
const CronJobStatus: GoType = { active: listOf(ObjectReference) };
const CronJob: GoType = { metadata: struct(ObjectMeta), spec: struct(CronJobSpec), status: struct(CronJobStatus) };
const JobCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const UncountedTerminatedPods: GoType = { succeeded: list, failed: list };
const JobStatus: GoType = { conditions: listOf(JobCondition), active: count, succeeded: count, failed: count,
  completedIndexes: text, uncountedTerminatedPods: pointer(UncountedTerminatedPods) };
const Job: GoType = { metadata: struct(ObjectMeta), spec: struct(DefaultedJobSpec), status: struct(JobStatus) };
const CertificateSigningRequestSpec: GoType = { signerName: keptText, usages: list, username: text,
  uid: text, groups: list, extra: map };
const CertificateSigningRequestCondition: GoType = { type: keptText, status: keptText, reason: text, message: text };
const CertificateSigningRequestStatus: GoType = { conditions: listOf(CertificateSigningRequestCondition, "type"),
  certificate: text };
const CertificateSigningRequest: GoType = { metadata: struct(ObjectMeta), spec: struct(CertificateSigningRequestSpec),
  status: struct(CertificateSigningRequestStatus) };
const LeaseSpec: GoType = {};
const Lease: GoType = { metadata: struct(ObjectMeta), spec: struct(LeaseSpec) };
const EndpointConditions: GoType = {};
const ForZone: GoType = { name: keptText };
const ForNode: GoType = { name: keptText };
const EndpointHints: GoType = { forZones: listOf(ForZone), forNodes: listOf(ForNode) };
const Endpoint: GoType = { addresses: list, conditions: struct(EndpointConditions), targetRef: pointer(ObjectReference),
  deprecatedTopology: map, hints: pointer(EndpointHints) };
const DiscoveryEndpointPort: GoType = { name: defaulted(optional, ""), protocol: defaulted(optional, "TCP") };
const EndpointSlice: GoType = { metadata: struct(ObjectMeta), addressType: keptText, endpoints: listOf(Endpoint),
  ports: listOf(DiscoveryEndpointPort) };
const EventsEventSeries: GoType = { count: keptCount };
const EventsEvent: GoType = { metadata: struct(ObjectMeta), series: pointer(EventsEventSeries),
  reportingController: text, reportingInstance: text, action: text, reason: text, regarding: struct(ObjectReference),
  related: pointer(ObjectReference), note: text, type: text, deprecatedSource: struct(EventSource),
  deprecatedCount: count };
const PriorityLevelConfigurationReference: GoType = { name: keptText };
const FlowDistinguisherMethod: GoType = { type: keptText };
const UserSubject: GoType = { name: keptText };
const GroupSubject: GoType = { name: keptText };
const ServiceAccountSubject: GoType = { namespace: keptText, name: keptText };
const Subject: GoType = { kind: keptText, user: pointer(UserSubject), group: pointer(GroupSubject),
  serviceAccount: pointer(ServiceAccountSubject) };
const ResourcePolicyRule: GoType = { verbs: list, apiGroups: list, resources: list, clusterScope: flag,
  namespaces: list };
const NonResourcePolicyRule: GoType = { verbs: list, nonResourceURLs: list };
const PolicyRulesWithSubjects: GoType = { subjects: listOf(Subject), resourceRules: listOf(ResourcePolicyRule),
  nonResourceRules: listOf(NonResourcePolicyRule) };
const FlowSchemaSpec: GoType = { priorityLevelConfiguration: struct(PriorityLevelConfigurationReference),
  matchingPrecedence: defaulted(keptCount, 1000), distinguisherMethod: pointer(FlowDistinguisherMethod),
  rules: listOf(PolicyRulesWithSubjects) };
const FlowSchemaCondition: GoType = { type: text, status: text, reason: text, message: text };
const FlowSchemaStatus: GoType = { conditions: listOf(FlowSchemaCondition, "type") };
const FlowSchema: GoType = { metadata: struct(ObjectMeta), spec: struct(FlowSchemaSpec),
  status: struct(FlowSchemaStatus) };
const QueuingConfiguration: GoType = { queues: defaulted(keptCount, 64), handSize: defaulted(keptCount, 8),
  queueLengthLimit: defaulted(keptCount, 50) };
const LimitResponse: GoType = { type: keptText, queuing: pointer(QueuingConfiguration) };
const LimitedPriorityLevelConfiguration: GoType = { nominalConcurrencyShares: defaulted(optional, 30),
  limitResponse: struct(LimitResponse), lendablePercent: defaulted(optional, 0) };
const ExemptPriorityLevelConfiguration: GoType = { nominalConcurrencyShares: defaulted(optional, 0),
  lendablePercent: defaulted(optional, 0) };
const PriorityLevelConfigurationSpec: GoType = { type: keptText, limited: pointer(LimitedPriorityLevelConfiguration),
  exempt: pointer(ExemptPriorityLevelConfiguration) };
const PriorityLevelConfigurationCondition: GoType = { type: text, status: text, reason: text, message: text };
const PriorityLevelConfigurationStatus: GoType = { conditions: listOf(PriorityLevelConfigurationCondition, "type") };
const PriorityLevelConfiguration: GoType = { metadata: struct(ObjectMeta), spec: struct(PriorityLevelConfigurationSpec),
  status: struct(PriorityLevelConfigurationStatus) };
const ParentReference: GoType = { group: text, resource: text, namespace: text, name: text };
const IPAddressSpec: GoType = { parentRef: pointer(ParentReference) };
const IPAddress: GoType = { metadata: struct(ObjectMeta), spec: struct(IPAddressSpec) };
const ServiceBackendPort: GoType = { name: text, number: count };
const IngressServiceBackend: GoType = { name: keptText, port: struct(ServiceBackendPort) };
const IngressBackend: GoType = { service: pointer(IngressServiceBackend),
  resource: pointer(TypedLocalObjectReference) };
const IngressTLS: GoType = { hosts: list, secretName: text };
const HTTPIngressPath: GoType = { path: text, backend: struct(IngressBackend) };
const HTTPIngressRuleValue: GoType = { paths: listOf(HTTPIngressPath) };
const IngressRule: GoType = { host: text, http: pointer(HTTPIngressRuleValue) };
const IngressSpec: GoType = { defaultBackend: pointer(IngressBackend), tls: listOf(IngressTLS),
  rules: listOf(IngressRule) };
const IngressPortStatus: GoType = { port: keptCount, protocol: keptText };
const IngressLoadBalancerIngress: GoType = { ip: text, hostname: text, ports: listOf(IngressPortStatus) };
const IngressLoadBalancerStatus: GoType = { ingress: listOf(IngressLoadBalancerIngress) };
const IngressStatus: GoType = { loadBalancer: struct(IngressLoadBalancerStatus) };
const Ingress: GoType = { metadata: struct(ObjectMeta), spec: struct(IngressSpec), status: struct(IngressStatus) };
const IngressClassParametersReference: GoType = { kind: keptText, name: keptText,
  scope: defaulted(optional, "Cluster", 29) };
const IngressClassSpec: GoType = { controller: text, parameters: pointer(IngressClassParametersReference) };
const IngressClass: GoType = { metadata: struct(ObjectMeta), spec: struct(IngressClassSpec) };
const NetworkPolicyPort: GoType = { protocol: defaulted(optional, "TCP") };
const IPBlock: GoType = { cidr: keptText, except: list };
const NetworkPolicyPeer: GoType = { podSelector: pointer(LabelSelector), namespaceSelector: pointer(LabelSelector),
  ipBlock: pointer(IPBlock) };
const NetworkPolicyIngressRule: GoType = { ports: listOf(NetworkPolicyPort), from: listOf(NetworkPolicyPeer) };
const NetworkPolicyEgressRule: GoType = { ports: listOf(NetworkPolicyPort), to: listOf(NetworkPolicyPeer) };
const NetworkPolicySpec: GoType = { podSelector: struct(LabelSelector), ingress: listOf(NetworkPolicyIngressRule),
  egress: listOf(NetworkPolicyEgressRule), policyTypes: defaulted(list, policyTypes) };
const NetworkPolicy: GoType = { metadata: struct(ObjectMeta), spec: struct(NetworkPolicySpec) };
const ServiceCIDRSpec: GoType = { cidrs: list };
const ServiceCIDRStatus: GoType = { conditions: listOf(Condition, "type") };
const ServiceCIDR: GoType = { metadata: struct(ObjectMeta), spec: struct(ServiceCIDRSpec),
  status: struct(ServiceCIDRStatus) };
const Overhead: GoType = { podFixed: map };
const Scheduling: GoType = { nodeSelector: map, tolerations: listOf(Toleration) };
const RuntimeClass: GoType = { metadata: struct(ObjectMeta), handler: keptText, overhead: pointer(Overhead),
  scheduling: pointer(Scheduling) };
const PodDisruptionBudgetSpec: GoType = { selector: pointer(LabelSelector) };
const PodDisruptionBudgetStatus: GoType = { observedGeneration: count, disruptedPods: map,
  disruptionsAllowed: keptCount, currentHealthy: keptCount, desiredHealthy: keptCount, expectedPods: keptCount,
  conditions: listOf(Condition, "type") };
const PodDisruptionBudget: GoType = { metadata: struct(ObjectMeta), spec: struct(PodDisruptionBudgetSpec),
  status: struct(PodDisruptionBudgetStatus) };
const PolicyRule: GoType = { verbs: list, apiGroups: list, resources: list, resourceNames: list,
  nonResourceURLs: list };
const AggregationRule: GoType = { clusterRoleSelectors: listOf(LabelSelector) };
const ClusterRole: GoType = { metadata: struct(ObjectMeta), rules: listOf(PolicyRule),
  aggregationRule: pointer(AggregationRule) };
const RbacSubject: GoType = { kind: keptText,
  apiGroup: defaulted(text, when("kind", ["User", "Group"], "rbac.authorization.k8s.io")), name: keptText,
  namespace: text };
const RoleRef: GoType = { apiGroup: defaulted(keptText, "rbac.authorization.k8s.io"), kind: keptText, name: keptText };
const ClusterRoleBinding: GoType = { metadata: struct(ObjectMeta), subjects: listOf(RbacSubject),
  roleRef: struct(RoleRef) };
const Role: GoType = { metadata: struct(ObjectMeta), rules: listOf(PolicyRule) };
const RoleBinding: GoType = { metadata: struct(ObjectMeta), subjects: listOf(RbacSubject), roleRef: struct(RoleRef) };
const CELDeviceSelector: GoType = { expression: keptText };
const DeviceSelector: GoType = { cel: pointer(CELDeviceSelector) };
const OpaqueDeviceConfiguration: GoType = { driver: keptText };
const DeviceClassConfiguration: GoType = { opaque: pointer(OpaqueDeviceConfiguration) };
const DeviceClassSpec: GoType = { selectors: listOf(DeviceSelector), config: listOf(DeviceClassConfiguration) };
const DeviceClass: GoType = { metadata: struct(ObjectMeta), spec: struct(DeviceClassSpec) };
const DeviceToleration: GoType = { key: text, operator: defaulted(text, "Equal"), value: text, effect: text };
const CapacityRequirements: GoType = { requests: map };
const ExactDeviceRequest: GoType = { deviceClassName: keptText, selectors: listOf(DeviceSelector),
  allocationMode: defaulted(text, "ExactCount"), count: defaulted(count, when("allocationMode", ["ExactCount"], 1)),
  tolerations: listOf(DeviceToleration), capacity: pointer(CapacityRequirements) };
const DeviceSubRequest: GoType = { name: keptText, deviceClassName: keptText, selectors: listOf(DeviceSelector),
  allocationMode: defaulted(text, "ExactCount"), count: defaulted(count, when("allocationMode", ["ExactCount"], 1)),
  tolerations: listOf(DeviceToleration), capacity: pointer(CapacityRequirements) };
const DeviceRequest: GoType = { name: keptText, exactly: pointer(ExactDeviceRequest),
  firstAvailable: listOf(DeviceSubRequest) };
const DeviceConstraint: GoType = { requests: list };
const DeviceClaimConfiguration: GoType = { requests: list, opaque: pointer(OpaqueDeviceConfiguration) };
const DeviceClaim: GoType = { requests: listOf(DeviceRequest), constraints: listOf(DeviceConstraint),
  config: listOf(DeviceClaimConfiguration) };
const ResourceClaimSpec: GoType = { devices: struct(DeviceClaim) };
const DeviceRequestAllocationResult: GoType = { request: keptText, driver: keptText, pool: keptText, device: keptText,
  tolerations: listOf(DeviceToleration), bindingConditions: list, bindingFailureConditions: list,
  consumedCapacity: map };
const DeviceAllocationConfiguration: GoType = { source: keptText, requests: list,
  opaque: pointer(OpaqueDeviceConfiguration) };
const DeviceAllocationResult: GoType = { results: listOf(DeviceRequestAllocationResult),
  config: listOf(DeviceAllocationConfiguration) };
const AllocationResult: GoType = { devices: struct(DeviceAllocationResult), nodeSelector: pointer(NodeSelector) };
const ResourceClaimConsumerReference: GoType = { apiGroup: text, resource: keptText, name: keptText, uid: keptText };
const NetworkDeviceData: GoType = { interfaceName: text, ips: list, hardwareAddress: text };
const AllocatedDeviceStatus: GoType = { driver: keptText, pool: keptText, device: keptText,
  conditions: listOf(Condition, "type"), networkData: pointer(NetworkDeviceData) };
const ResourceClaimStatus: GoType = { allocation: pointer(AllocationResult),
  reservedFor: listOf(ResourceClaimConsumerReference, "uid"),
  devices: listOf(AllocatedDeviceStatus, "driver", "device", "pool", "shareID") };
const ResourceResourceClaim: GoType = { metadata: struct(ObjectMeta), spec: struct(ResourceClaimSpec),
  status: struct(ResourceClaimStatus) };
const ResourceClaimTemplateSpec: GoType = { metadata: struct(ObjectMeta), spec: struct(ResourceClaimSpec) };
const ResourceClaimTemplate: GoType = { metadata: struct(ObjectMeta), spec: struct(ResourceClaimTemplateSpec) };
const ResourcePool: GoType = { name: keptText, generation: keptCount, resourceSliceCount: keptCount };
const DeviceAttribute: GoType = {};
const CapacityRequestPolicy: GoType = { validValues: list };
const DeviceCapacity: GoType = { value: keptQuantity, requestPolicy: pointer(CapacityRequestPolicy) };
const Counter: GoType = { value: keptQuantity };
const DeviceCounterConsumption: GoType = { counterSet: keptText, counters: mapOf(Counter) };
const DeviceTaint: GoType = { key: keptText, value: text, effect: keptText };
const Device: GoType = { name: keptText, attributes: mapOf(DeviceAttribute), capacity: mapOf(DeviceCapacity),
  consumesCounters: listOf(DeviceCounterConsumption), nodeSelector: pointer(NodeSelector), taints: listOf(DeviceTaint),
  bindingConditions: list, bindingFailureConditions: list };
const CounterSet: GoType = { name: keptText, counters: mapOf(Counter) };
const ResourceSliceSpec: GoType = { driver: keptText, pool: struct(ResourcePool), nodeSelector: pointer(NodeSelector),
  devices: listOf(Device), sharedCounters: listOf(CounterSet) };
const ResourceSlice: GoType = { metadata: struct(ObjectMeta), spec: struct(ResourceSliceSpec) };
const PriorityClass: GoType = { metadata: struct(ObjectMeta), value: keptCount, globalDefault: flag, description: text,
  preemptionPolicy: defaulted(optional, "PreemptLowerPriority") };
const TokenRequest: GoType = { audience: keptText };
const CSIDriverSpec: GoType = { attachRequired: defaulted(optional, true), podInfoOnMount: defaulted(optional, false),
  volumeLifecycleModes: defaulted(list, ["Persistent"]), storageCapacity: defaulted(optional, false),
  fsGroupPolicy: defaulted(optional, "ReadWriteOnceWithFSType"), tokenRequests: listOf(TokenRequest),
  requiresRepublish: defaulted(optional, false), seLinuxMount: defaulted(optional, false, 29) };
const CSIDriver: GoType = { metadata: struct(ObjectMeta), spec: struct(CSIDriverSpec) };
const CSINodeDriver: GoType = { name: keptText, nodeID: keptText, topologyKeys: list };
const CSINodeSpec: GoType = { drivers: listOf(CSINodeDriver, "name") };
const CSINode: GoType = { metadata: struct(ObjectMeta), spec: struct(CSINodeSpec) };
const CSIStorageCapacity: GoType = { metadata: struct(ObjectMeta), nodeTopology: pointer(LabelSelector),
  storageClassName: keptText };
const TopologySelectorLabelRequirement: GoType = { key: keptText, values: list };
const TopologySelectorTerm: GoType = { matchLabelExpressions: listOf(TopologySelectorLabelRequirement) };
const StorageClass: GoType = { metadata: struct(ObjectMeta), provisioner: keptText, parameters: map,
  reclaimPolicy: defaulted(optional, "Delete"), mountOptions: list, volumeBindingMode: defaulted(optional, "Immediate"),
  allowedTopologies: listOf(TopologySelectorTerm) };
const VolumeAttachmentSource: GoType = { inlineVolumeSpec: pointer(PersistentVolumeSpec) };
const VolumeAttachmentSpec: GoType = { attacher: keptText, source: struct(VolumeAttachmentSource), nodeName: keptText };
const VolumeError: GoType = { message: text };
const VolumeAttachmentStatus: GoType = { attached: keptFlag, attachmentMetadata: map, attachError: pointer(VolumeError),
  detachError: pointer(VolumeError) };
const VolumeAttachment: GoType = { metadata: struct(ObjectMeta), spec: struct(VolumeAttachmentSpec),
  status: struct(VolumeAttachmentStatus) };
const VolumeAttributesClass: GoType = { metadata: struct(ObjectMeta), driverName: keptText, parameters: map };

/** By API version and kind. */
export const KIND_TYPES: Readonly<Record<string, Readonly<Record<string, GoType>>>> = {
  v1: { ConfigMap, Endpoints, Event, LimitRange, Namespace, Node, PersistentVolume, PersistentVolumeClaim, Pod,
    PodTemplate, ReplicationController, ResourceQuota, Secret, Service, ServiceAccount },
  "admissionregistration.k8s.io/v1": { MutatingWebhookConfiguration, ValidatingAdmissionPolicy,
    ValidatingAdmissionPolicyBinding, ValidatingWebhookConfiguration },
  "apiextensions.k8s.io/v1": { CustomResourceDefinition },
  "apiregistration.k8s.io/v1": { APIService },
  "apps/v1": { ControllerRevision, DaemonSet, Deployment, ReplicaSet, StatefulSet },
  "autoscaling/v2": { HorizontalPodAutoscaler },
  "autoscaling/v1": { HorizontalPodAutoscaler: V1HorizontalPodAutoscaler },
  "batch/v1": { CronJob, Job },
  "certificates.k8s.io/v1": { CertificateSigningRequest },
  "coordination.k8s.io/v1": { Lease },
  "discovery.k8s.io/v1": { EndpointSlice },
  "events.k8s.io/v1": { Event: EventsEvent },
  "flowcontrol.apiserver.k8s.io/v1": { FlowSchema, PriorityLevelConfiguration },
  "networking.k8s.io/v1": { IPAddress, Ingress, IngressClass, NetworkPolicy, ServiceCIDR },
  "node.k8s.io/v1": { RuntimeClass },
  "policy/v1": { PodDisruptionBudget },
  "rbac.authorization.k8s.io/v1": { ClusterRole, ClusterRoleBinding, Role, RoleBinding },
  "resource.k8s.io/v1": { DeviceClass, ResourceClaim: ResourceResourceClaim, ResourceClaimTemplate, ResourceSlice },
  "scheduling.k8s.io/v1": { PriorityClass },
  "storage.k8s.io/v1": { CSIDriver, CSINode, CSIStorageCapacity, StorageClass, VolumeAttachment,
    VolumeAttributesClass },
};
