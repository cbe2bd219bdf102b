import { hash } from "node:crypto";
import { isObject, jsonEqual, listMember, member, type Json, type JsonObject } from "../../../base/json.js";
import { stringifyJson } from "../../../base/json-text.js";
import { isBuiltIn } from "../catalog/standard-kinds.js";
import { internalError, invalid, invalidValue, subjectOf, type Refusal } from "../refusal.js";
import { keyOf, type Address, type Store } from "../store/store.js";

type Target = Address & { readonly dryRun?: boolean };
type Spec = Record<string, Json | undefined>;

/** What can be allocated. */
interface Range {
  readonly size: number;
  readonly at: (index: number) => string | number;
}

/** 10.0.0.0/16, less the start, which a server keeps for Services that name their address. */
const ADDRESSES: Range = { size: 65_000, at: (index) => `10.0.${(index >> 8) + 1}.${index & 255}` };
const [FIRST_PORT, LAST_PORT] = [30_000, 32_767];
/** The first 86 are likewise kept for Services that name their port. */
const NODE_PORTS: Range = { size: LAST_PORT - FIRST_PORT + 1 - 86, at: (index) => LAST_PORT - index };

const hasAddress = (spec: Spec): boolean => spec.type !== "ExternalName";
const isBalanced = (spec: Spec): boolean => spec.type === "LoadBalancer";
const hasNodePorts = (spec: Spec): boolean => spec.type === "NodePort" || isBalanced(spec);
const hasHealthCheck = (spec: Spec): boolean => isBalanced(spec) && spec.externalTrafficPolicy === "Local";
/** A headless Service with no selector may have both families, whichever the cluster has. */
const isOpen = (spec: Spec): boolean => spec.clusterIP === "None" && spec.selector === undefined;
const isExternal = (spec: Spec): boolean => hasNodePorts(spec) || (hasAddress(spec) && spec.externalIPs !== undefined);

/** The fields that only some Services have. One that an update leaves as it was goes when its reason does. */
const DEPENDENT_FIELDS = Object.entries({
  clusterIP: hasAddress,
  clusterIPs: hasAddress,
  ipFamilies: hasAddress,
  ipFamilyPolicy: hasAddress,
  internalTrafficPolicy: hasAddress,
  externalTrafficPolicy: isExternal,
  allocateLoadBalancerNodePorts: isBalanced,
  loadBalancerClass: isBalanced,
  healthCheckNodePort: hasHealthCheck,
});

/**
 * Gives Services their addresses and node ports. Each follows from the Service's name, so it does not depend on the
 * order in which a test's objects happen to be created.
 */
export class ServiceAllocator {
  /** By address or port, the key of the Service that has it. */
  readonly #holders = new Map<Json, string>();

  constructor(store: Store) {
    store.onChange(({ address, before, after }) => {
      if (!isBuiltIn(address.kind, "Service")) return;
      for (const value of allocatedIn(before?.object.spec)) this.#holders.delete(value);
      for (const value of allocatedIn(after?.object.spec)) this.#holders.set(value, keyOf(address));
    });
  }

  /** Any other object is returned as it is. Nothing is taken until the Service is stored. */
  allocate(address: Target, object: JsonObject, old?: JsonObject): JsonObject {
    if (!isBuiltIn(address.kind, "Service") || !isObject(object.spec)) return object;
    const spec: Spec = { ...object.spec };
    if (isObject(old?.spec)) carryOver(spec, old.spec);
    if (isObject(old?.spec) && isOpen(old.spec) && !isOpen(spec) && spec.ipFamilyPolicy === "RequireDualStack") {
      const problem = "this cluster is not configured for dual-stack services";
      throw refusal(address, "spec.ipFamilyPolicy", spec.ipFamilyPolicy, problem);
    }
    this.#checkRequested(address, spec);

    const taken = new Set(allocatedIn(spec));
    const pick = ({ size, at }: Range, purpose: Json | undefined): Json => {
      const start = hash("sha1", stringifyJson([keyOf(address), purpose ?? ""]), "buffer").readUInt32BE();
      for (let step = 0; step < size; step++) {
        const value = at((start + step) % size);
        if (this.#holders.has(value) || taken.has(value)) continue;
        taken.add(value);
        return value;
      }
      throw internalError("failed to allocate: range is full");
    };
    if (hasAddress(spec)) {
      spec.clusterIP ??= listMember(spec, "clusterIPs")[0] ?? pick(ADDRESSES, "");
      spec.clusterIPs ??= [spec.clusterIP];
      spec.ipFamilyPolicy ??= isOpen(spec) ? "RequireDualStack" : "SingleStack";
      spec.ipFamilies ??= isOpen(spec) && spec.ipFamilyPolicy !== "SingleStack" ? ["IPv4", "IPv6"] : ["IPv4"];
    } else spec.internalTrafficPolicy = undefined;
    if (hasNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false) {
      // One port's protocols share a node port.
      const shared = new Map(
        portsOf(spec).flatMap(({ port, nodePort }): [unknown, Json][] => (nodePort ? [[port, nodePort]] : [])),
      );
      changePorts(spec, ({ port, nodePort }) => {
        if (!shared.has(port)) shared.set(port, pick(NODE_PORTS, port));
        return nodePort ?? shared.get(port);
      });
    }
    if (hasHealthCheck(spec)) spec.healthCheckNodePort ??= pick(NODE_PORTS, "health");
    return { ...object, spec: withoutUndefined(spec) };
  }

  #checkRequested(address: Target, spec: Spec): void {
    const check = (field: string, value: Json | undefined, noun: string): void => {
      if (value === undefined) return;
      const refuse = (problem: string): never => {
        throw refusal(address, field, value, problem);
      };
      // In a dry run, a server asks only whether the port is taken.
      if (!address.dryRun && typeof value === "number" && (value < FIRST_PORT || value > LAST_PORT)) {
        refuse(`provided port is not in the valid range. The range of valid ports is ${FIRST_PORT}-${LAST_PORT}`);
      }
      if ((this.#holders.get(value) ?? keyOf(address)) !== keyOf(address))
        refuse(`provided ${noun} is already allocated`);
    };
    check("spec.clusterIPs", spec.clusterIP, "IP");
    if (hasHealthCheck(spec)) check("spec.healthCheckNodePort", spec.healthCheckNodePort, "port");
    if (!hasNodePorts(spec)) return;
    for (const [index, { nodePort }] of portsOf(spec).entries())
      check(`spec.ports[${index}].nodePort`, nodePort, "port");
  }
}

function refusal({ kind, name }: Address, field: string, value: Json, problem: string): Refusal {
  return invalid(subjectOf(kind, name, "kind"), [invalidValue(field, stringifyJson(value), problem)]);
}

/** An update keeps what was allocated, even if it leaves that out, for as long as the Service needs it. */
function carryOver(spec: Spec, old: JsonObject): void {
  for (const [name, isNeeded] of DEPENDENT_FIELDS) {
    if (old[name] === undefined || !isNeeded(old)) continue;
    if (!isNeeded(spec) && jsonEqual(spec[name], old[name])) spec[name] = undefined;
    else if (isNeeded(spec) && name !== "loadBalancerClass") spec[name] ??= old[name];
  }
  if (!hasNodePorts(old)) return;
  const [former, requested] = [portsOf(old), portsOf(spec).map(({ nodePort }) => nodePort)];
  changePorts(spec, ({ name, nodePort }) => {
    if (!hasNodePorts(spec)) return former.some((port) => port.nodePort === nodePort) ? undefined : nodePort;
    return nodePort ?? former.find((port) => port.name === name && !requested.includes(port.nodePort))?.nodePort;
  });
}

function portsOf(spec: unknown): JsonObject[] {
  return listMember(spec, "ports").filter(isObject);
}

function changePorts(spec: Spec, nodePortOf: (port: JsonObject) => Json | undefined): void {
  spec.ports &&= portsOf(spec).map((port) => withoutUndefined({ ...port, nodePort: nodePortOf(port) }));
}

function allocatedIn(spec: unknown): Json[] {
  const values = [
    member(spec, "clusterIP"),
    member(spec, "healthCheckNodePort"),
    ...portsOf(spec).map(({ nodePort }) => nodePort),
  ];
  return values.filter((value): value is Json => value !== undefined && value !== "None");
}

function withoutUndefined(spec: Spec): JsonObject {
  const result: Record<string, Json> = {};
  for (const [name, value] of Object.entries(spec)) if (value !== undefined) result[name] = value;
  return result;
}
