import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { ConfigMap, Container } from "gen-applyconfig/k8s/core/v1";
import { median, type Suite } from "../suite.js";

const [FEW, MANY] = [1000, 10_000];
const ROUNDS = 9;

/** CPU microseconds for one run of each piece of work. They take turns, so that a busy spell falls on all alike. */
function costs(...works: [runs: number, work: () => unknown][]): number[] {
  const rounds = Array.from({ length: ROUNDS }, () =>
    works.map(([runs, work]) => {
      const before = process.cpuUsage();
      for (let run = 0; run < runs; run++) work();
      const { user, system } = process.cpuUsage(before);
      return (user + system) / runs;
    }),
  );
  return works.map((_, index) => median(rounds.map((round) => round[index]!)));
}

function oneByOne<Builder extends { toJSON(): unknown }>(start: Builder, add: (to: Builder, key: string) => Builder) {
  return (count: number) => () => {
    let builder = start;
    for (let index = 0; index < count; index++) builder = add(builder, `key-${index}`);
    return builder.toJSON();
  };
}

const additions = {
  withEnv: oneByOne(Container(), (app, name) => app.withEnv({ name, value: "1" })),
  withData: oneByOne(ConfigMap("web", "prod"), (map, key) => map.withData({ [key]: "1" })),
  withLabels: oneByOne(ConfigMap("web", "prod"), (map, key) => map.withLabels({ [key]: "1" })),
  merge: oneByOne(ConfigMap("web", "prod"), (map, key) => map.merge({ data: { [key]: "1" } })),
  "a container's env, through callbacks": oneByOne(Deployment("web", "prod"), (web, name) =>
    web.withSpec((spec) =>
      spec.withTemplate((template) => template.withSpec((pod) => pod.withContainers({ name: "app", env: [{ name }] }))),
    ),
  ),
};

const labels = { app: "web" };
const fresh = {
  ConfigMap: () => ConfigMap("web", "prod").withData({ mode: "fast", size: "3" }).toJSON(),
  Deployment: () => {
    const app = Container()
      .withName("app")
      .withImage("web:1")
      .withPorts({ containerPort: 80 })
      .withEnv({ name: "MODE", value: "fast" })
      .withResources({ limits: { cpu: "500m", memory: "1Gi" } });
    return Deployment("web", "prod")
      .withLabels(labels)
      .withSpec((spec) =>
        spec
          .withReplicas(3)
          .withSelector({ matchLabels: labels })
          .withTemplate((template) => template.withLabels(labels).withSpec((pod) => pod.withContainers(app))),
      )
      .toJSON();
  },
};

export const builders: Suite = async function* () {
  for (const [name, adding] of Object.entries(additions)) {
    // Each size handles as many items in all, so that both collect as much garbage.
    const [few, many] = costs([20, adding(FEW)], [2, adding(MANY)]) as [number, number];
    yield {
      name: `${name}: CPU to add 10,000 items one by one, against 1,000`,
      detail: `${(few / 1000).toFixed(1)} ms and ${(many / 1000).toFixed(1)} ms; a quadratic cost would give 100`,
      value: many / few,
    };
  }
  for (const [name, build] of Object.entries(fresh)) {
    const config = build();
    const [ours, clone] = costs([5000, build], [5000, () => structuredClone(config)]) as [number, number];
    yield {
      name: `CPU to build a small ${name}, against structuredClone of the result`,
      detail: `${ours.toFixed(1)} µs and ${clone.toFixed(1)} µs`,
      value: ours / clone,
    };
  }
};
