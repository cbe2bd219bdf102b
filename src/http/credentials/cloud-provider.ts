import { member } from "../../base/json.js";
import { textAt } from "../kubeconfig/entries.js";
import { credentialsFailed } from "../no-reply.js";
import { runPlugin } from "./exec-plugin.js";
import { renewalTime, type Login } from "./login.js";

/** The `gcp` and `azure` auth-providers: a stored token, and a command that prints a new one. */
export async function cloudProviderLogin(provider: string, config: unknown, signal: AbortSignal): Promise<Login> {
  const stored = textAt(config, "access-token");
  const expiry = textAt(config, "expiry");
  const expiresAt = expiry ? Date.parse(expiry) : Number(textAt(config, "expires-on")) * 1000;
  const expired = expiresAt < Date.now();
  if (stored && !expired) return { token: stored, renewAt: renewalTime(expiresAt) };

  const command = textAt(config, "cmd-path");
  if (!command) throw credentialsFailed(`The auth-provider "${provider}" has no token that is valid. Log in again.`);
  const plugin = `The command "${command}" of the auth-provider "${provider}"`;
  // `cmd-args` is one line, with a shell's quoting.
  const line = `"${command}" ${textAt(config, "cmd-args") ?? ""}`;
  const output = await runPlugin(plugin, line, [], { shell: true, signal });
  const token = textAtPath(output, textAt(config, "token-key") ?? "{.access_token}");
  if (!token) throw credentialsFailed(`${plugin} printed no token at its token-key.`);
  const newExpiry = textAtPath(output, textAt(config, "expiry-key") ?? "{.token_expiry}");
  return { token, renewAt: renewalTime(Date.parse(newExpiry ?? "")) };
}

/** The path is written as in `{.credential.access_token}`. */
function textAtPath(output: unknown, path: string): string | undefined {
  const value = (path.match(/[^{}.]+/g) ?? []).reduce<unknown>(member, output);
  return typeof value === "string" ? value : undefined;
}
