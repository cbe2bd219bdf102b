import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { InputError, loadManifests } from "gen-applyconfig/manifests";
import { expect, test } from "vitest";
import { describeOnCluster } from "../support/describe-cluster.js";
import { CORPUS, yamlFiles } from "./corpus-files.js";

const FILES_AT_ONCE = 100;

interface Manifest {
  metadata?: { name?: string; creationTimestamp?: null };
  status?: unknown;
}

const folders = readdirSync(CORPUS)
  .flatMap((name) => ["crds", "objects"].map((part) => join(name, part)))
  .filter((folder) => existsSync(join(CORPUS, folder)));

function isBlank(value: unknown): boolean {
  return typeof value === "object" ? Object.values(value ?? {}).every(isBlank) : !value;
}

/** Without what Go prints for unset fields that only a server writes. */
function significant(object: unknown): Manifest {
  const { status, ...rest } = structuredClone(object) as Manifest;
  if (rest.metadata?.creationTimestamp === null) delete rest.metadata.creationTimestamp;
  return isBlank(status) ? rest : { ...rest, status };
}

describeOnCluster("loadManifests and kubectl", {}, (cluster) => {
  async function readByKubectl(files: readonly string[]): Promise<Manifest[]> {
    const patch = ["patch", "--local", "--type=merge", "-p", "{}", "-o", "json"];
    const { code, stdout, stderr } = await cluster().kubectl([...patch, ...files.flatMap((file) => ["-f", file])]);
    if (code !== 0) throw new Error(stderr);
    return stdout.split(/^(?=\{)/m).map((text) => JSON.parse(text));
  }

  test.each(folders)("%s", async (folder) => {
    const accepted: string[] = [];
    const files = yamlFiles(folder);
    for (const file of files) {
      const fault = await loadManifests(file).then(
        () => void accepted.push(file),
        (error: unknown) => error,
      );
      if (!fault) continue;
      expect(fault).toBeInstanceOf(InputError);
      expect(fault).toMatchObject({
        problems: expect.arrayContaining([expect.objectContaining({ line: expect.any(Number) })]),
      });
      // kubectl cannot read it either, or cannot apply it for want of a name.
      const theirs = await readByKubectl([file]).catch(() => undefined);
      expect.soft(theirs?.every(({ metadata }) => metadata?.name) ?? false, (fault as Error).message).toBe(false);
    }
    expect(accepted.length).toBeGreaterThan(files.length / 2);

    let objects = 0;
    for (let start = 0; start < accepted.length; start += FILES_AT_ONCE) {
      const batch = accepted.slice(start, start + FILES_AT_ONCE);
      const [ours, theirs] = await Promise.all([loadManifests(batch), readByKubectl(batch)]);
      expect(ours).toHaveLength(theirs.length);
      for (const [index, config] of ours.entries())
        expect.soft(significant(config.toJSON())).toEqual(significant(theirs[index]));
      objects += ours.length;
    }
    console.log(`${folder}: ${objects} objects in ${accepted.length} of ${files.length} files are equal.`);
  });
});
