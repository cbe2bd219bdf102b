import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** The newest versions that run on this Node. */
const CLIENTS = process.versions.node.startsWith("20.")
  ? { "@kubernetes/client-node": "1.4.0", "kubernetes-fluent-client": "3.11.6" }
  : { "@kubernetes/client-node": "2.0.2", "kubernetes-fluent-client": "3.11.11" };

export function installClient(name: keyof typeof CLIENTS): string {
  return installPeer(name, CLIENTS[name]);
}

let lastShown = "";

export function showPeer(name: string, version: string): void {
  const line = `  beside ${name} ${version}`;
  if (line !== lastShown) console.log(line);
  lastShown = line;
}

/** Installs a peer into the user's cache, outside the project's dependencies, and returns its package's folder. */
export function installPeer(name: string, version: string): string {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const folder = join(cache, "gen-applyconfig", "peers", `${name.replace("/", "+")}@${version}`);
  const done = join(folder, "installed");
  if (!existsSync(done)) {
    mkdirSync(folder, { recursive: true });
    const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    execFileSync("npm", ["install", ...flags, `${name}@${version}`], { stdio: ["ignore", "ignore", "inherit"] });
    writeFileSync(done, "");
  }
  const installed = join(folder, "node_modules", name);
  showPeer(name, JSON.parse(readFileSync(join(installed, "package.json"), "utf8")).version);
  return installed;
}
