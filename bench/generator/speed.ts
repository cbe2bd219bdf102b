import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CLI, Project } from "../../test/support/project.js";
import { installPeer } from "../peers.js";
import type { BenchContext, Figure } from "../suite.js";
import { describe, inTurns, measure, type Usage } from "./usage.js";

/** The same CRDs for both: a folder for us, and one file for cdk8s, which takes no folder. */
class Contest {
  readonly project = new Project();
  readonly names: string[];
  readonly megabytes: number;

  constructor(folder: string, keep: (name: string, index: number) => boolean = () => true) {
    this.names = readdirSync(folder).sort().filter(keep);
    for (const name of this.names) cpSync(join(folder, name), this.project.path(`crds/${name}`));
    const joined = this.names.map((name) => readFileSync(join(folder, name), "utf8")).join("\n---\n");
    this.project.write({ "all.yaml": joined });
    this.megabytes = Buffer.byteLength(joined) / 1e6;
  }

  cold(source = "crds"): Promise<Usage> {
    this.#clear("generated", "node_modules/.cache");
    return measure(this.project, [CLI, source]);
  }

  async afterOneEdit(): Promise<Usage> {
    const name = `crds/${this.names[Math.floor(this.names.length / 2)]}`;
    const field = `added${Date.now()}`;
    this.project.write({
      [name]: this.project.read(name).replace(/^( +)forProvider:$/m, `$1${field}:\n$1  type: string\n$&`),
    });
    const usage = await measure(this.project, [CLI, "crds"]);
    const { code } = await this.project.cli([name, "--out", "probe"]);
    const [path, text] = Object.entries(this.project.snapshot("probe")).find(([, each]) => each.includes(field)) ?? [];
    if (code !== 0 || !path || this.project.read(`generated/${path}`) !== text) throw new Error("The edit was missed.");
    return usage;
  }

  cdk8s(): Promise<Usage> {
    this.#clear("imports");
    const bin = join(installPeer("cdk8s-cli", "2.207.60"), "bin/cdk8s");
    return measure(this.project, [
      bin,
      "import",
      "all.yaml",
      "-l",
      "typescript",
      "-o",
      "imports",
      "--no-save",
      "--no-check-upgrade",
    ]);
  }

  #clear(...folders: string[]): void {
    for (const folder of folders) rmSync(this.project.path(folder), { recursive: true, force: true });
  }
}

export async function* smallInputs({ corpus }: BenchContext): AsyncGenerator<Figure> {
  const contests = {
    "prometheus-operator": () => new Contest(join(corpus, "prometheus-operator/crds")),
    "aws EC2": () => new Contest(join(corpus, "aws/crds"), (name) => name.startsWith("ec2.aws.upbound.io_")),
  };
  for (const [name, prepare] of Object.entries(contests)) {
    const contest = prepare();
    try {
      const [ours, theirs] = (await inTurns(
        11,
        () => contest.cold(),
        () => contest.cdk8s(),
      )) as [Usage, Usage];
      const detail = `${contest.megabytes.toFixed(1)} MB in; ours ${describe(ours)}; cdk8s ${describe(theirs)}`;
      yield { name: `${name}, CPU against cdk8s`, detail, value: ours.seconds / theirs.seconds };
      yield { name: `${name}, memory against cdk8s`, detail, value: ours.megabytes / theirs.megabytes };
    } finally {
      contest.project.remove();
    }
  }
}

export async function* allOfAws({ corpus }: BenchContext): AsyncGenerator<Figure> {
  const all = new Contest(join(corpus, "aws/crds"));
  const quarter = new Contest(join(corpus, "aws/crds"), (_name, index) => index % 4 === 0);
  try {
    const joined = await all.cold("all.yaml");
    const turns = await inTurns(
      3,
      () => quarter.cold(),
      () => all.cold(),
      () => all.afterOneEdit(),
    );
    const [part, cold, again] = turns as [Usage, Usage, Usage];
    yield {
      name: "peak memory in MB",
      detail: `${all.megabytes.toFixed(0)} MB in; ${describe(cold)}`,
      value: cold.megabytes,
    };
    yield { name: "peak memory in MB, from one file", detail: describe(joined), value: joined.megabytes };
    yield {
      name: "CPU for each megabyte, against every fourth file",
      detail: `${quarter.megabytes.toFixed(0)} MB in: ${describe(part)}`,
      value: cold.seconds / all.megabytes / (part.seconds / quarter.megabytes),
    };
    yield {
      name: "one file changed, CPU against cold",
      detail: describe(again),
      value: again.seconds / cold.seconds,
    };
    const theirs = await all.cdk8s();
    yield {
      name: "CPU against cdk8s",
      detail: `cdk8s ${describe(theirs)}`,
      value: cold.seconds / theirs.seconds,
    };
  } finally {
    all.project.remove();
    quarter.project.remove();
  }
}
