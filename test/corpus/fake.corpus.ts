import { createFakeCluster } from "gen-applyconfig/testing";
import { expect, test } from "vitest";
import { Random } from "../differential/random.js";
import { describeOnCluster } from "../support/describe-cluster.js";
import { sendTo, type RawReply } from "../support/raw-request.js";
import { Agreement, changesOf, type Sample } from "../testing/agreement.js";
import { builtInSamples } from "../testing/built-in-samples.js";
import { crdsFor, examplesOf, type Example } from "./examples.js";

const ALL = process.env.CORPUS_ALL === "true";
const kinds = builtInSamples.map(([kind]) => kind);

/** A real server spends most of its time here on installing CRDs. */
function ofEveryFifthKind(examples: readonly Example[]): Example[] {
  const idOf = ({ manifest }: Example) => `${manifest.apiVersion} ${manifest.kind}`;
  const chosen = new Set([...new Set(examples.map(idOf))].sort().filter((_, index) => index % 5 === 0));
  return examples.filter((example) => chosen.has(idOf(example)));
}

/** Every message that a CEL rule in these CRDs can give, as far as it is fixed. */
function celMessages(crds: readonly object[]): string[] {
  const messages = new Set<string>();
  JSON.stringify(crds, (key, value) => {
    if (key === "x-kubernetes-validations")
      for (const { message, rule } of value) messages.add((message ?? rule).trim());
    return value;
  });
  return [...messages];
}

describeOnCluster("example objects and seeded changes to them, on the fake and a real server", {}, (cluster) => {
  test.each([
    ["gateway-api", ALL ? 40 : 8],
    ["prometheus-operator", ALL ? 40 : 12],
    ["aws", ALL ? 8 : 3],
  ])("%s", async (name, changesEach) => {
    const every = await examplesOf(name);
    const examples = name === "aws" && !ALL ? ofEveryFifthKind(every) : every;
    const crds: RawReply["body"][] = crdsFor(name, examples).map(({ crd }) => crd);
    await cluster().installCrds(crds);
    const fake = sendTo(createFakeCluster({ kinds, crds }));

    // Many examples share a name, so each gets its own, and all go in one namespace.
    const samples = examples.flatMap(({ label, manifest }, index): Sample[] => {
      const { metadata, apiVersion, kind } = manifest as RawReply["body"];
      const builtIn = kinds.find((each) => each.kind === kind && each.apiVersion === apiVersion);
      const crd = crds.find(({ spec }) => spec.names.kind === kind && apiVersion.startsWith(`${spec.group}/`));
      if (!metadata?.name || !(builtIn || crd)) return [];
      const { plural, namespaced } = builtIn ?? { ...crd.spec.names, namespaced: crd.spec.scope === "Namespaced" };
      const object = { ...manifest, metadata: { ...metadata, name: `${name}-${index}`, namespace: undefined } };
      return [{ label, object: JSON.parse(JSON.stringify(object)), plural, namespaced, isBuiltIn: !crd }];
    });
    // The rest are fragments, or of kinds that have no CRD here.
    expect(samples.length).toBeGreaterThan(examples.length * 0.8);

    const agreement = new Agreement(fake, cluster().request);
    const waiting = samples.entries();
    const work = async () => {
      for (const [seed, sample] of waiting) {
        const random = new Random(seed);
        await agreement.try(sample, random.shuffle(changesOf(sample.object)).slice(0, changesEach), random);
      }
    };
    await Promise.all([work(), work(), work(), work()]);

    const messages = celMessages(crds);
    const isCel = ({ message }: { message: string }) => messages.some((text) => message.includes(text));
    const others = agreement.missedRefusals.filter(({ causes }) => !causes.every(isCel));
    const byCel = agreement.missedRefusals.length - others.length;
    console.log(
      `${name}: ${samples.length} of ${examples.length} examples. ${agreement.summary}. CEL rules: ${byCel}.`,
    );
    expect.soft(agreement.wrongRefusals).toEqual([]);
    expect.soft(agreement.wrongValues).toEqual([]);
    expect.soft(others).toEqual([]);
    expect(agreement.counts.changes.refused).toBeGreaterThan(agreement.counts.changes.sent / 5);
  });
});
