import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { listMember, member } from "../../base/json.js";
import { textAt } from "../kubeconfig/entries.js";
import { badKubeConfig, credentialsFailed } from "../no-reply.js";
import { findProgram } from "./programs.js";

/**
 * Throws unless the user's kuberc lets a kubeconfig run this program, which is undefined if it is not known. A policy
 * that cannot be understood allows nothing. `plugin` names the program in errors.
 */
export async function checkPluginPolicy(plugin: string, program: string | undefined): Promise<void> {
  const file = findKuberc();
  if (file === undefined) return;
  const { readDocuments } = await import("../kubeconfig/files.js");
  for (const preferences of readDocuments("kuberc", file)) {
    const policy = member(preferences, "credentialPluginPolicy") || "AllowAll";
    const allowlist = listMember(preferences, "credentialPluginAllowlist");
    // kubectl 1.35 calls it `name`.
    const commands = allowlist.map((entry) => textAt(entry, "command") ?? textAt(entry, "name") ?? "");
    if (policy !== "AllowAll" && policy !== "DenyAll" && policy !== "Allowlist") {
      throw badKubeConfig(`${file}: credentialPluginPolicy must be AllowAll, DenyAll or Allowlist.`);
    }
    if ((policy === "Allowlist") !== commands.length > 0 || commands.includes("")) {
      throw badKubeConfig(`${file}: the policy Allowlist, and no other, needs commands in credentialPluginAllowlist.`);
    }
    if (policy === "DenyAll") throw credentialsFailed(`${plugin} may not run: ${file} has the policy DenyAll.`);
    if (policy === "Allowlist" && !(program && commands.map(findProgram).includes(program))) {
      throw credentialsFailed(`${plugin} may not run: it is not an installed program on the allowlist in ${file}.`);
    }
  }
}

function findKuberc(): string | undefined {
  const { KUBERC, KUBECTL_KUBERC } = process.env;
  if (KUBERC === "off" || KUBECTL_KUBERC?.toLowerCase() === "false") return undefined;
  const usual = join(homedir(), ".kube", "kuberc");
  return KUBERC || (existsSync(usual) ? usual : undefined);
}
