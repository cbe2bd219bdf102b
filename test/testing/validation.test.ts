import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Job } from "gen-applyconfig/k8s/batch/v1";
import { ConfigMap, Secret, Service } from "gen-applyconfig/k8s/core/v1";
import { Role } from "gen-applyconfig/k8s/rbac.authorization.k8s.io/v1";
import { expect, test } from "vitest";
import { kindConstructor } from "../../src/builder/kind-constructor.js";
import { readCrd } from "../../src/openapi/read-crd.js";
import type { RawReply } from "../support/raw-request.js";
import { onBothServers, type AnyKind } from "./both-servers.js";
import { constrainedCrd, constrainedSpec, crdOf } from "./constrained-crd.js";
import { APPLY } from "./servers.js";

const kindOf = (crd: object) => kindConstructor(readCrd(crd)[0]!) as AnyKind;
const struct = (properties: object, rest = {}) => ({ type: "object", properties, ...rest });
const text = (rest = {}) => ({ type: "string", ...rest });

type Texts = [rule: string, valid: string[], invalid: string[]];

const UUID = "123e4567-e89b-42d3-a456-426614174000";
const FORMATS: Texts[] = [
  ["bsonobjectid", ["507f1f77bcf86cd799439011"], ["507f"]],
  ["byte", ["YQ==", "a+/b"], ["YQ", "a-_b", ""]],
  ["cidr", ["10.0.0.1/8", "::/0", "010.0.0.0/8"], ["10.0.0.0", "10.0.0.0/33"]],
  ["creditcard", ["4111 1111 1111 1111"], ["4111111111111112"]],
  ["date", ["2024-02-29"], ["2023-02-29", "2024-1-1"]],
  ["date-time", ["2024-01-01T00:00:00Z", "2024-01-01t23:59:59.5+01:00"], ["2024-01-01", "2024-01-01T24:00:00Z", ""]],
  ["duration", ["1h30m", "0", "-1.5s", "3 days", "2w"], ["5", "soon", "1 year"]],
  ["email", ["a@example.com", "Ann <a@b>"], ["a", "a@"]],
  ["hexcolor", ["#fff", "A0B1C2"], ["#ffff"]],
  ["hostname", ["example.com", "a", "bücher.example"], ["a_b.com", "-a.com", "a..com", ""]],
  ["ipv4", ["10.0.0.1", "010.0.0.1"], ["10.0.0.256", "::1"]],
  ["ipv6", ["::1", "2001:0db8::00a0"], ["10.0.0.1", "fe80::1%eth0"]],
  ["isbn", ["0-306-40615-2", "9780306406157"], ["0306406153", "9780306406158"]],
  ["k8s-short-name", ["a-1", "a.b"], []],
  ["mac", ["00:1a:2b:3c:4d:5e", "0000.5e00.5301"], ["00:1a:2b"]],
  ["rgbcolor", ["rgb(0, 10,255)"], ["rgb(0,0,256)"]],
  ["ssn", ["123-45-6789"], ["123456789"]],
  ["uri", ["https://example.com/a b", "/a", "mailto:a"], ["example.com", "", "http://a b/"]],
  ["uuid", [UUID, UUID.replaceAll("-", "").toUpperCase()], ["123"]],
  ["uuid4", [UUID], [UUID.replace("-42d3", "-12d3")]],
  ["password", [""], []],
  ["unheard-of", ["a"], []],
];

/** JavaScript refuses each of these patterns, reads it otherwise, or takes years over it. */
const PATTERNS: Texts[] = [
  ["^(?i)(abort|warn)?$", ["WARN"], ["stop"]],
  ["^[[:alpha:]]+$", ["ab"], ["a]"]],
  [String.raw`\Aa\z`, ["a"], ["Aaz"]],
  [String.raw`^\pL\p{Greek}$`, ["éα"], ["pLp{Greek}"]],
  [String.raw`^\Qa.b\E$`, ["a.b"], ["QaxbE"]],
  [String.raw`^\x{41}(?P<rest>b)$`, ["Ab"], ["b"]],
  ["^.$", ["\r", "\u2028", "😀"], ["\n"]],
  [String.raw`^\S$`, ["\u00a0", "\v"], [" "]],
  ["^[]a]$", ["]"], ["b"]],
  [String.raw`^[\w-.]+$`, ["a-b.c"], ["a b"]],
  ["^(a+)+$", ["a".repeat(5000)], [`${"a".repeat(5000)}!`]],
];

const rules = [...FORMATS.map(([format]) => ({ format })), ...PATTERNS.map(([pattern]) => ({ pattern }))];
const textCrd = crdOf("Text", {
  spec: struct(Object.fromEntries(rules.map((rule, index) => [`f${index}`, text(rule)]))),
});
const edgeCrd = crdOf("Edge", {
  spec: struct({
    choice: text({ nullable: true, enum: ["a"] }),
    listed: text({ nullable: true, enum: ["a", null] }),
    short: text({ maxLength: 1 }),
    ratio: { type: "number", minimum: 0.5 },
  }),
  status: struct({ phase: text({ enum: ["Ready"] }) }),
});
const [Text, Edge, Constrained] = [textCrd, edgeCrd, constrainedCrd].map(kindOf) as [AnyKind, AnyKind, AnyKind];

const causesOf = ({ body }: RawReply): string[] =>
  (body.details?.causes ?? []).map(({ field, message }: RawReply["body"]) => `${field}: ${message}`);

const constrained = (change: object) => ({ spec: { ...constrainedSpec, ...change } });
const megabytes = (count: number) => "a".repeat(count * 2 ** 20);
const job = { spec: { template: { spec: { containers: [{ name: "a", image: "a" }] } } } };

/** A kind, an object, and the start of one of its faults if it has any. */
const CASES: [AnyKind, object, string?][] = [
  [Deployment, { spec: { minReadySeconds: 5 } }, "spec.selector: Required value"],
  [Deployment, { spec: { minReadySeconds: 5 } }, "spec.template.spec.containers: Required value"],
  [Job, job, 'spec.template.spec.restartPolicy: Required value: valid values: "OnFailure", "Never"'],
  [ConfigMap, { metadata: { finalizers: ["cleanup"] } }, 'metadata.finalizers[0]: Invalid value: "cleanup": name is'],
  [
    Job,
    {
      spec: {
        selector: { matchLabels: { a: "b" } },
        template: { metadata: { labels: { a: "b" } }, spec: { ...job.spec.template.spec, restartPolicy: "Never" } },
      },
    },
    "spec.selector: Invalid value: ",
  ],
  [Edge, { metadata: { finalizers: ["cleanup"] } }],
  [ConfigMap, { data: { "conf/app.yaml": "" } }, 'data[conf/app.yaml]: Invalid value: "conf/app.yaml": a valid config'],
  [ConfigMap, { data: { a: megabytes(1), b: "a" } }, "[]: Too long: may not be more than 1048576 bytes"],
  [Secret, { stringData: { a: megabytes(1.1) } }, "data: Too long: may not be more than 1048576 bytes"],
  [Secret, { stringData: { a: megabytes(1) } }],
  [
    Service,
    { metadata: { name: "1.a" }, spec: { ports: [{ port: 80 }] } },
    'metadata.name: Invalid value: "1.a": a DNS-1035',
  ],
  [Role, { metadata: { name: "system:Any name" } }],
  [Constrained, {}, "spec: Required value"],
  [
    Constrained,
    constrained({ mode: "slow" }),
    'spec.mode: Unsupported value: "slow": supported values: "fast", "other"',
  ],
  [Constrained, constrained({ word: "abcdef" }), "spec.word: Too long: may not be more than 5 bytes"],
  [
    Constrained,
    constrained({ word: "AB" }),
    `spec.word: Invalid value: "AB": spec.word in body should match '^[a-z]+$'`,
  ],
  [
    Constrained,
    constrained({ size: -1 }),
    "spec.size: Invalid value: -1: spec.size in body should be greater than or equal to 0",
  ],
  [Constrained, constrained({ list: ["a", "b"] }), "spec.list: Too many: 2: must have at most 1 item"],
  [Constrained, constrained({ tags: ["a", "a"] }), 'spec.tags[1]: Duplicate value: "a"'],
  [
    Constrained,
    constrained({ any: {} }),
    '<nil>: Invalid value: "": "spec.any" must validate at least one schema (anyOf)',
  ],
  [Edge, { spec: { choice: null } }, "spec.choice: Unsupported value: "],
  [Edge, { spec: { listed: null } }, "spec.listed: Unsupported value: "],
  [Edge, { spec: { short: "😀", ratio: 0 } }],
  [Edge, { spec: { ratio: 0.25 } }, "spec.ratio: Invalid value: 0.25"],
];

/** What an object holds that its CRD comes to refuse, a merge patch, and whether that is let through. */
const RATCHETS: [stored: object, patch: object, passes: boolean][] = [
  [{ word: "long" }, { other: "a" }, true],
  [{ word: "long" }, { word: "longer" }, false],
  [{ word: "long" }, { word: "a" }, true],
  [{ needy: { a: "a" } }, { other: "a" }, true],
  [{ needy: { a: "a" } }, { needy: { a: "b" } }, false],
  [{ open: { unknown: 1 } }, { other: "a" }, false],
  [{ list: ["long"] }, { other: "a" }, true],
  [{ list: ["long"] }, { list: ["long", "a"] }, false],
  [{ keyed: [{ name: "a", word: "long" }] }, { keyed: [{ name: "b" }, { name: "a", word: "long" }] }, true],
  [{ keyed: [{ name: "a", word: "long" }] }, { keyed: [{ name: "b", word: "long" }] }, false],
  [{ map: { a: "long" } }, { map: { b: "b" } }, true],
  [{ either: { word: "long" } }, { other: "a" }, true],
  [{ either: { word: "long" } }, { either: { a: "a" } }, false],
  [{ set: ["a", "a"] }, { set: ["b", "b"] }, true],
  [{ set: ["a"] }, { set: ["a", "a"] }, false],
];

function ratchetCrd(isStrict: boolean) {
  const strictly = (rules: object) => (isStrict ? rules : {});
  const word = text(strictly({ maxLength: 1 }));
  const keys = { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"] };
  const spec = struct({
    word,
    other: text(),
    needy: struct({ a: text(), b: text() }, strictly({ required: ["b"] })),
    open: struct({ b: text() }, { "x-kubernetes-preserve-unknown-fields": true, ...strictly({ required: ["b"] }) }),
    list: { type: "array", items: word },
    keyed: { type: "array", items: struct({ name: text(), word }, { required: ["name"] }), ...keys },
    map: { type: "object", additionalProperties: word },
    either: struct({ a: text(), word: text() }, strictly({ allOf: [{ properties: { word: { maxLength: 1 } } }] })),
    set: { type: "array", items: text(), ...strictly({ "x-kubernetes-list-type": "set" }) },
  });
  return crdOf("Ratchet", { spec, status: struct({ word, other: text() }) });
}

/** It is served at `v1`, and stored at a version that knows less. */
const lossyCrd = crdOf("Lossy", { spec: struct({ kept: text(), lost: text() }) });
const [storedVersion] = crdOf("Lossy", { spec: struct({ kept: text() }) }).spec.versions;
lossyCrd.spec.versions = [
  { ...lossyCrd.spec.versions[0]!, storage: false },
  { ...storedVersion!, name: "v2", served: false },
];

const crds = [lossyCrd, textCrd, edgeCrd, constrainedCrd, ratchetCrd(false)];

onBothServers({ kinds: [Deployment, Job, ConfigMap, Service, Role], crds }, (newNamespace) => {
  const titled = CASES.map((row) => [`${row[0].kind}: ${row[2] ?? JSON.stringify(row[1]).slice(0, 60)}`, row] as const);

  test.for(titled)("%s", async ([, [kind, object, fault]]) => {
    const reply = await (await newNamespace()).post(kind, "a", object);
    expect(reply.status, reply.body.message).toBe(fault ? 422 : 201);
    if (fault) expect(causesOf(reply).map((cause) => cause.slice(0, fault.length))).toContain(fault);
  });

  test.for([...FORMATS, ...PATTERNS].map((row, index) => [...row, index] as const))(
    "%s",
    async ([, valid, invalid, index]) => {
      const ns = await newNamespace();
      const refused = [];
      for (const value of [...valid, ...invalid]) {
        const { status } = await ns.post(Text, "a", { spec: { [`f${index}`]: value } }, "?dryRun=All");
        if (status !== 201) refused.push(value);
      }
      expect(refused).toEqual(invalid);
    },
  );

  test("a status is checked when it is written", async () => {
    const ns = await newNamespace();
    await ns.create(Edge, "a", { status: { phase: "ignored" } });
    const write = (phase: string) =>
      ns.send("PATCH", `${ns.path(Edge, "a")}/status`, { status: { phase } }, "application/merge-patch+json");
    expect(causesOf(await write("Up"))).toEqual(['status.phase: Unsupported value: "Up": supported values: "Ready"']);
    expect((await write("Ready")).status).toBe(200);
  });

  test("a Secret's value must be base64, and is not shown", async () => {
    const reply = await (await newNamespace()).post(Secret, "a", { data: { a: "hunter2!" } });
    expect([reply.status, reply.text.includes("hunter2")]).toEqual([400, false]);
  });

  test("what the storage version does not know is lost", async () => {
    const { spec } = await (await newNamespace()).create(kindOf(lossyCrd), "a", { spec: { kept: "a", lost: "b" } });
    expect(spec).toEqual({ kept: "a" });
  });

  test("a CRD must be structural", async () => {
    const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All";
    expect((await (await newNamespace()).send("POST", path, crdOf("Loose", { spec: {} }))).status).toBe(422);
  });

  test("an update may keep what its CRD has come to refuse, if it leaves that alone", async () => {
    const [ns, strict] = [await newNamespace(), ratchetCrd(true)];
    const Ratchet = kindOf(strict);
    const writeStatus = async (status: object) =>
      (await ns.send("PATCH", `${ns.path(Ratchet, "r0")}/status`, { status }, "application/merge-patch+json")).status;
    for (const [index, [spec]] of RATCHETS.entries()) await ns.create(Ratchet, `r${index}`, { spec });
    await writeStatus({ word: "long" });

    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${strict.metadata.name}`;
    expect((await ns.send("PATCH", `${path}?fieldManager=a&force=true`, strict, APPLY)).status).toBe(200);
    const probe = async () => (await ns.post(Ratchet, "new", { spec: { word: "long" } }, "?dryRun=All")).status;
    await expect.poll(probe, { timeout: 60_000 }).toBe(422);

    for (const [index, [stored, spec, passes]] of RATCHETS.entries()) {
      const { status, text } = await ns.tryPatch(Ratchet, `r${index}`, { spec });
      expect.soft(status, `${JSON.stringify([stored, spec])}: ${text}`).toBe(passes ? 200 : 422);
    }
    expect([await writeStatus({ other: "a" }), await writeStatus({ word: "longer" })]).toEqual([200, 422]);
  });
});
