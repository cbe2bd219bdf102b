import { listMember, member, type Json, type JsonObject } from "../../base/json.js";
import { badKubeConfig } from "../no-reply.js";
import type { AuthProviderStore, Context } from "./context.js";
import { readCluster, readUser, textAt, type Entry } from "./entries.js";
import { readKubeConfigFile, replaceInKubeConfigFile, type Replacement } from "./file.js";

interface File {
  readonly name: string;
  readonly content: JsonObject;
}

type Section = "cluster" | "user" | "context";

/**
 * Merges kubeconfig files as kubectl does: the first to set `current-context`, or to define a name, wins. Undefined if
 * all are empty.
 */
export function contextFromFiles(names: readonly string[], wanted: string | undefined): Context | undefined {
  const files = names.map(readFile);
  const where = names.join(", ");
  const name = wanted ?? files.map(({ content }) => textAt(content, "current-context")).find(Boolean);
  const contexts = entries(files, "context");
  const choices = contexts.size > 0 ? ` Its contexts are: ${[...contexts.keys()].join(", ")}.` : "";
  if (name === undefined) {
    if (contexts.size === 0 && entries(files, "cluster").size === 0) return undefined;
    throw badKubeConfig(`The kubeconfig (${where}) has no current-context.${choices}`);
  }
  const context = contexts.get(name)?.fields;
  if (!context) throw badKubeConfig(`The kubeconfig (${where}) has no context "${name}".${choices}`);

  const lookUp = (section: Section): Entry => {
    const key = textAt(context, section) ?? "";
    const entry = entries(files, section).get(key);
    if (entry) return entry;
    throw badKubeConfig(
      `The context "${name}" names the ${section} "${key}", which is not in the kubeconfig (${where}).`,
    );
  };
  const cluster = readCluster(lookUp("cluster"));
  if (!cluster.server) throw badKubeConfig(`The cluster of the context "${name}" has no server (${where}).`);
  const userEntry = textAt(context, "user") ? lookUp("user") : undefined;
  const user = userEntry ? { ...readUser(userEntry), authProviderStore: authProviderStore(userEntry) } : {};
  return { cluster, user, namespace: textAt(context, "namespace"), proxyFromEnvironment: true };
}

function readFile(name: string): File {
  return { name, content: readKubeConfigFile(name) };
}

function entries(files: readonly File[], section: Section): Map<string, Entry> {
  const found = new Map<string, Entry>();
  for (const file of files) {
    for (const item of listMember(file.content, `${section}s`)) {
      const name = textAt(item, "name") ?? "";
      if (!found.has(name)) found.set(name, { name, fields: member(item, section) ?? {}, file: file.name });
    }
  }
  return found;
}

function authProviderStore({ name, file }: Entry): AuthProviderStore {
  function read(): Json | undefined {
    const user = entries([readFile(file)], "user").get(name)?.fields;
    return member(member(user, "auth-provider"), "config");
  }
  async function update(values: Readonly<Record<string, string>>): Promise<void> {
    const config = read();
    const replacements = Object.entries(values).flatMap(([key, to]): Replacement[] => {
      const from = textAt(config, key);
      return from ? [[key, from, to]] : [];
    });
    await replaceInKubeConfigFile(file, replacements);
  }
  return { read, update };
}
