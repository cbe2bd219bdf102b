import { createApplier, owners, plan, toYaml } from "gen-applyconfig";
import { createFakeCluster } from "gen-applyconfig/testing";
import { Cache } from "./generated/demo.example.com/v1/index.js";

const cluster = createFakeCluster({ kinds: [Cache] });
const operator = createApplier({ fieldManager: "operator", transport: cluster });
const scaler = createApplier({ fieldManager: "scaler", transport: cluster });

const wanted = Cache("sessions", "prod").withSpec((spec) =>
  spec.withEviction("lru").withPersistent(false).withClients({ name: "web" }),
);
console.log(`The operator's patch holds only what it set:\n\n${toYaml(wanted)}`);
await operator.apply(wanted);

const scaled = Cache("sessions", "prod").withSpec({ replicas: 3, clients: [{ name: "metrics", readOnly: true }] });
const { object: live } = await scaler.apply(scaled);
console.log("A scaler applies its own fields, and the two share the object:\n");
for (const field of owners(live))
  console.log(`  ${field.path.padEnd(40)}${field.owners.map((it) => it.manager).join(", ")}`);

const { outcome } = await operator.apply(wanted, { live });
console.log(`\nThe operator reconciles again: ${outcome}.\n`);

const smaller = wanted.withSpec((spec) => spec.without("eviction").without("clients"));
console.log(`It drops two fields. ${plan(smaller, live, { fieldManager: "operator" }).toString()}\n`);
const { object } = await operator.apply(smaller, { live });
console.log(`The scaler's fields stay:\n\n${toYaml({ spec: object.spec })}`);
