// @module-tag slow
import { expect, test } from "vitest";
import { testProject } from "../../support/test-project.js";
import { compiledExports } from "../compile.js";

async function converted(input: string, ...flags: string[]): Promise<string> {
  const { code, stdout } = await testProject().cli(["convert", "-", "-n", "prod", ...flags], { input });
  expect(code).toBe(0);
  return stdout.replace(/^(?:import .*\n)+\n/, "");
}

const pod = `# Licence
---
# The web tier
apiVersion: v1
kind: Pod
metadata:
  name: web # public
  # For the service
  labels: { app: web }
spec:
  priority: 2 # above batch jobs
  containers: # in order
    # The main one
    - name: app
      args:
        - "80 # text"
        # - --debug
        - |
          # text too
          echo
      resources: {}
        # limits:
        #   cpu: 1
  hostPID: null # unset
---
# The end
`;

test.each(["\n", "\r\n"])("a comment stays with its field, or with the nearest that has code (%j)", async (lineEnd) => {
  expect(await converted(pod.replaceAll("\n", lineEnd))).toBe(`// Licence
// The web tier
// metadata.name: public
// The end
export const webPod = Pod("web", "prod")
  // For the service
  .withLabels({ app: "web" })
  // hostPID: unset
  .withSpec((spec) =>
    spec
      .withPriority(2) // above batch jobs
      // in order
      .withContainers(
        // The main one
        {
          name: "app",
          args: [
            "80 # text",
            // - --debug
            \`# text too
echo
\`,
          ],
          // limits:
          //   cpu: 1
          resources: {},
        },
      ),
  );
`);
});

test("each item of a list has its own comments", async () => {
  const item = (name: string) =>
    `# About ${name}\n- { apiVersion: v1, kind: Namespace, metadata: { name: ${name} } }\n`;
  expect(await converted(`# Both\napiVersion: v1\nkind: List\nitems:\n${item("a")}${item("b")}`)).toBe(
    '// Both\n// About a\nexport const aNamespace = Namespace("a");\n\n// About b\nexport const bNamespace = Namespace("b");\n',
  );
});

test("a comment is never code, nor an order to the compiler", { tags: ["slow"] }, async () => {
  const comments = ["@ts-expect-error", '/ <reference path="absent.ts" />', "*/ a", "a\u2028throw 1", "a\u2029throw 1"];
  const manifest = "{ apiVersion: v1, kind: Namespace, metadata: { name: a } }";
  const project = testProject({ "a.yaml": comments.map((comment) => `#${comment}\n${manifest}\n`).join("---\n") });
  project.write({ "objects.ts": (await project.cli(["convert", "a.yaml", "--no-format"])).stdout });
  expect(project.read("objects.ts").match(/^\/\/ /gm)).toHaveLength(comments.length);
  expect(Object.keys(await compiledExports(project, "objects.ts"))).toHaveLength(comments.length);
});
