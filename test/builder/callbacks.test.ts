import { Deployment } from "gen-applyconfig/k8s/apps/v1";
import { Container, PodSpec, Volume } from "gen-applyconfig/k8s/core/v1";
import { expect, test } from "vitest";

const web = Deployment("web", "prod");
/** Makes a call and returns the builder from before it. */
const after = <Builder>(_call: unknown, builder: Builder) => builder;

test.for<[string, () => unknown]>([
  ["spec: the callback discards the result of withReplicas()", () => web.withSpec((s) => after(s.withReplicas(3), s))],
  [
    "spec.template: the callback discards the result of withLabels()",
    () => web.withSpec((s) => s.withTemplate((t) => after(t.withLabels({ a: "1" }), t.withName("a")))),
  ],
  ["the callback discards the result of merge()", () => web.when(true, (it) => after(it.merge({ spec: {} }), it))],
  [
    "spec: the callback discards the result of when()",
    () =>
      web.withSpec((s) =>
        after(
          s.when(true, (it) => it.withPaused(true)),
          s,
        ),
      ),
  ],
])("refuses: %s", ([message, act]) => expect(act).toThrow(message));

test("a callback may make builders and use them", () => {
  const config = web.withSpec((spec) => {
    const base = Container().withImage("a");
    const pod = PodSpec().withContainers([base.withName("a"), base.withName("b")]);
    return spec.when(false, (it) => it).withTemplate({ spec: pod.withHostname("a") });
  });
  expect(config.toJSON().spec?.template?.spec?.containers).toHaveLength(2);
});

test("a callback that sets nothing gives what an empty config gives", () => {
  const volumes = [
    Volume().withEmptyDir({ medium: undefined }),
    Volume().withEmptyDir((it) => it.withMedium(undefined)),
    Volume({ emptyDir: {} }).withEmptyDir((it) => it),
    Volume({ emptyDir: {} }).withEmptyDir((it) => it.without("medium")),
  ];
  for (const volume of volumes) expect(volume.toJSON()).toStrictEqual({ emptyDir: {} });
});

test("a callback that removes from an absent object does not make it up", () => {
  const config = web.withSpec((s) =>
    s.withTemplate((t) => t.without("labels")).withSelector((it) => it.without("matchLabels")),
  );
  expect(config.toJSON()).toStrictEqual(web.toJSON());
});
