import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalQuantity, compareQuantities } from "../../src/base/quantity.js";
import { describeOnCluster } from "../support/describe-cluster.js";

test.each<[string | number, string]>([
  ["1000m", "1"],
  [0.5, "500m"],
  ["1024Mi", "1Gi"],
  ["1.5Gi", "1536Mi"],
  ["0.0000000001", "1n"],
  ["12e4", "120e3"],
  ["-0", "0"],
])("%j is spelled %j", (given, canonical) => {
  expect(canonicalQuantity(given)).toBe(canonical);
});

test.each(["", "lots", "1K", "1 Gi", "9Ei"])("%j is left for the server to judge", (given) => {
  expect(canonicalQuantity(given)).toBe(given);
});

test.each<[string | number | bigint, string | number | bigint, number]>([
  ["1Gi", "1024Mi", 0],
  ["1G", "1Gi", -1],
  ["0.3", "300m", 0],
  [0.1, "1e-1", 0],
  ["9007199254740993", 9007199254740992n, 1],
  ["8Ei", "9223372036854775807", 1],
  ["-1", "-999m", -1],
  ["-0", 0, 0],
  ["1n", "0", 1],
])("%s against %s is %i", (a, b, order) => {
  expect([compareQuantities(a, b), compareQuantities(b, a)]).toEqual([order, -order || 0]);
});

test.each(["", "1K", "1 Gi", "1GB", NaN, undefined, null, {}, ["1"]])("%j is not compared", (given) => {
  expect(() => compareQuantities("1", given as string)).toThrow(/^b: expected a quantity/);
});

describeOnCluster("quantities on a real server", {}, (cluster) => {
  const digits = fc.oneof(fc.nat(2100), fc.nat(), fc.constantFrom(0, 1, 1000, 1024, 1_000_000, 1_048_576)).map(String);
  const fraction = fc.constantFrom("", "", "", ".", ".0", ".5", ".25", ".001", ".123456789012");
  const suffix = fc.constantFrom(
    "",
    "n",
    "u",
    "m",
    "k",
    "M",
    "G",
    "T",
    "Ki",
    "Mi",
    "Gi",
    "e0",
    "e3",
    "E2",
    "e-2",
    "e+6",
    "e-12",
  );
  const text = fc.tuple(fc.constantFrom("", "", "+", "0"), digits, fraction, suffix).map((parts) => parts.join(""));
  const quantities = fc.sample(
    fc.oneof({ arbitrary: text, weight: 9 }, fc.nat(), fc.double({ min: 0, max: 1e4, noNaN: true })),
    { seed: 1, numRuns: 2000 },
  );

  /** Volume sizes are stored as they are parsed, whereas limits and requests are also rounded up to thousandths. */
  async function stored(values: readonly unknown[]): Promise<string[]> {
    const volumes = values.map((sizeLimit, index) => ({ name: `v${index}`, emptyDir: { sizeLimit } }));
    const template = { spec: { volumes, containers: [{ name: "app", image: "app" }] } };
    const path = "/api/v1/namespaces/default/podtemplates?dryRun=All";
    const reply = await cluster().request("POST", path, { metadata: { name: "q" }, template });
    expect(reply.status, reply.text.slice(0, 500)).toBe(201);
    return (reply.body.template.spec.volumes as typeof volumes).map(({ emptyDir }) => emptyDir.sizeLimit as string);
  }

  test("a respelled quantity is stored as sent", async () => {
    const respelled = quantities.map(canonicalQuantity).filter((value, index) => value !== quantities[index]);
    expect(await stored(respelled)).toEqual(respelled);
  });

  // A server keeps some odd spellings as they are, such as `0913m`, so those say nothing.
  test("where a server respells a quantity, it does so in the same way", async () => {
    const spellings = await stored(quantities);
    const cases = quantities
      .map((given, index) => ({ given, server: spellings[index], ours: canonicalQuantity(given) }))
      .filter(({ given, server, ours }) => server !== given && ours !== given);
    expect(cases.length).toBeGreaterThan(1000);
    expect(cases.filter(({ server, ours }) => server !== ours)).toEqual([]);
  });
});
