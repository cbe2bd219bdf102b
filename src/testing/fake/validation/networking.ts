import { stringifyJson } from "../../../base/json-text.js";
import { duplicate } from "../refusal.js";
import {
  cidr,
  dnsLabel,
  ipAddress,
  isIpAddress,
  labels,
  labelSelector,
  portName,
  portNumber,
  portNumberOrName,
  protocol,
  qualifiedName,
  serviceName,
  subdomain,
  wildcardSubdomain,
} from "./names.js";
import { all, distinct, each, exactlyOne, fields, oneOf, required, unlessEmpty, type Field } from "./rules.js";

const servicePort = fields({
  name: dnsLabel,
  port: portNumber,
  targetPort: portNumberOrName,
  protocol,
  appProtocol: qualifiedName,
});

function checkPorts(spec: Field): void {
  const [type, ports] = [spec.text("type"), spec.at("ports").items()];
  if (ports.length === 0 && type !== "ExternalName" && spec.text("clusterIP") !== "None") spec.at("ports").missing();
  const seen = new Set<string>();
  for (const port of ports) {
    if (ports.length > 1 && !port.has("name")) port.at("name").missing();
    if (type === "ClusterIP" && port.has("nodePort")) {
      port.at("nodePort").forbidden("may not be used when `type` is 'ClusterIP'");
    }
    const key = stringifyJson({ protocol: port.text("protocol"), port: port.at("port").value ?? 0 });
    if (seen.has(key)) spec.faults.push(duplicate(port.path, key));
    seen.add(key);
  }
}

function checkFitsType(spec: Field): void {
  const [type, address] = [spec.text("type"), spec.at("clusterIPs").entry("0").holding(spec.at("clusterIP").value)];
  if (type === "ExternalName") {
    required(subdomain)(spec.at("externalName").holding(spec.text("externalName").replace(/\.$/, "")));
    if (address.value) spec.at("clusterIPs").forbidden("may not be set for ExternalName services");
  } else if (address.value !== "None") ipAddress(address);
  else if (type !== "ClusterIP") address.invalid(`may not be set to 'None' for ${type} services`);

  if (type !== "LoadBalancer") {
    for (const name of ["loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts"]) {
      if (spec.has(name)) spec.at(name).forbidden("may only be used when `type` is 'LoadBalancer'");
    }
  }
  const isExternal =
    type === "LoadBalancer" || type === "NodePort" || (type === "ClusterIP" && spec.has("externalIPs"));
  if (!isExternal && spec.has("externalTrafficPolicy")) {
    spec.at("externalTrafficPolicy").invalid("may only be set for externally-accessible services");
  }
}

export const serviceSpec = fields(
  {
    type: oneOf("ClusterIP", "ExternalName", "LoadBalancer", "NodePort"),
    ports: all(each(servicePort), distinct("name")),
    selector: labels,
    sessionAffinity: oneOf("ClientIP", "None"),
    externalIPs: each(ipAddress),
    loadBalancerSourceRanges: each(cidr),
    externalTrafficPolicy: oneOf("Cluster", "Local"),
    internalTrafficPolicy: oneOf("Cluster", "Local"),
    ipFamilies: each(oneOf("IPv4", "IPv6")),
    ipFamilyPolicy: oneOf("PreferDualStack", "RequireDualStack", "SingleStack"),
  },
  checkPorts,
  checkFitsType,
);

const backendPort = fields({ name: portName, number: portNumber }, exactlyOne("port name or number", "name", "number"));

const backend = fields(
  { service: fields({ name: required(serviceName), port: backendPort }) },
  exactlyOne("backend", "service", "resource"),
);

const ingressPath = fields(
  { pathType: required(oneOf("Exact", "ImplementationSpecific", "Prefix")), backend },
  (field) => {
    const path = field.text("path");
    const mayBeEmpty = field.text("pathType") === "ImplementationSpecific";
    if (!path.startsWith("/") && (path || !mayBeEmpty))
      field.at("path").holding(path).invalid("must be an absolute path");
  },
);

function host(field: Field): void {
  if (isIpAddress(field.value as string)) field.invalid("must be a DNS name, not an IP address");
  wildcardSubdomain(field);
}

export const ingressSpec = fields(
  {
    ingressClassName: subdomain,
    defaultBackend: backend,
    rules: each(fields({ host: host, http: fields({ paths: required(each(ingressPath)) }) })),
    tls: each(fields({ hosts: each(wildcardSubdomain), secretName: unlessEmpty(subdomain) })),
  },
  (spec) => {
    if (!spec.has("rules") && !spec.has("defaultBackend")) {
      spec.invalid("either `defaultBackend` or `rules` must be specified");
    }
  },
);

const peer = fields(
  {
    podSelector: labelSelector,
    namespaceSelector: labelSelector,
    ipBlock: fields({ cidr: required(cidr), except: each(cidr) }),
  },
  (field) => {
    if (field.keys().length === 0) field.missing("must specify a peer");
    if (field.has("ipBlock") && field.keys().length > 1)
      field.forbidden("may not specify both ipBlock and another peer");
  },
);

const policyPorts = each(fields({ protocol, port: portNumberOrName, endPort: portNumber }));

export const networkPolicySpec = fields({
  podSelector: labelSelector,
  policyTypes: each(oneOf("Ingress", "Egress")),
  ingress: each(fields({ ports: policyPorts, from: each(peer) })),
  egress: each(fields({ ports: policyPorts, to: each(peer) })),
});
