import { X509Certificate } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { delimiter, join } from "node:path";
import tls, { type ConnectionOptions, type PeerCertificate, type SecureContextOptions } from "node:tls";
import type { KubeConfigCluster } from "../kube-config-like.js";
import { badKubeConfig, errorCode } from "../no-reply.js";
import { withoutBrackets } from "./route.js";

/** Whom we trust, and who we are. */
export type TlsIdentity = Pick<SecureContextOptions, "ca" | "cert" | "key" | "pfx" | "passphrase">;

/** How the server's certificate is checked. */
export type TlsChecks = Pick<KubeConfigCluster, "skipTLSVerify" | "tlsServerName">;

/** Made once for all connections, which then share the parsed certificates. */
export function serverTls(host: string, identity: TlsIdentity, checks: TlsChecks): ConnectionOptions {
  const ca = identity.ca ?? (checks.skipTLSVerify ? undefined : defaultAuthorities());
  return tlsOptions(withoutBrackets(checks.tlsServerName || host), { ...identity, ca }, checks);
}

/** kubectl meets a proxy with the server's TLS settings. Here the usual authorities and the proxy's own name count too. */
export function proxyTls(host: string, identity: TlsIdentity, checks: TlsChecks): ConnectionOptions {
  return tlsOptions(host, { ...identity, ca: [identity.ca ?? [], defaultAuthorities()].flat() }, checks);
}

function tlsOptions(name: string, identity: TlsIdentity, checks: TlsChecks): ConnectionOptions {
  const otherName = withoutBrackets(checks.tlsServerName || name);
  try {
    return {
      // kubectl trusts any certificate in the CA bundle, not only a root.
      secureContext: tls.createSecureContext({ ...identity, allowPartialTrustChain: true }),
      rejectUnauthorized: !checks.skipTLSVerify,
      // An address may not be sent as the server's name, but the certificate is still checked against it.
      servername: isIP(name) ? "" : name,
      checkServerIdentity: (_host, certificate) => mismatch(otherName, certificate) && mismatch(name, certificate),
    };
  } catch (error) {
    throw badKubeConfig(`The client certificate and key cannot be used (${errorCode(error)}).`);
  }
}

/** Some releases of Node 22, 24 and 26 match no IPv6 address (nodejs/node#64144), so OpenSSL is asked first. */
function mismatch(name: string, certificate: PeerCertificate): Error | undefined {
  if (isIP(name) === 6 && new X509Certificate(certificate.raw).checkIP(name.replace(/%.*/, ""))) return undefined;
  return tls.checkServerIdentity(name, certificate);
}

/** Where Debian, Fedora, SUSE and Alpine keep the system's authorities. */
const SYSTEM_FILES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Node 22.15 and later. It alone reaches the stores of macOS and Windows. */
const { getCACertificates } = tls as { getCACertificates?: (store: "default" | "system") => string[] };

/** The authorities that count where a kubeconfig names none: Node's, and the system's, which kubectl trusts. */
function defaultAuthorities(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env;
  const folders = SSL_CERT_DIR ? SSL_CERT_DIR.split(delimiter) : SYSTEM_FOLDERS;
  const files = [
    SSL_CERT_FILE || SYSTEM_FILES.find((file) => existsSync(file)),
    NODE_EXTRA_CA_CERTS,
    ...folders.flatMap((folder) => ifReadable(() => readdirSync(folder).map((name) => join(folder, name)))),
  ];
  const texts = [
    ...(getCACertificates?.("default") ?? tls.rootCertificates),
    ...(process.platform === "linux" ? [] : (getCACertificates?.("system") ?? [])),
    ...files.flatMap((file) => (file ? ifReadable(() => [readFileSync(file, "utf8")]) : [])),
  ];
  // Most are in several of these places, and each is expensive to parse.
  const certificates = texts.flatMap((text) => text.match(CERTIFICATE) ?? []);
  return [...new Map(certificates.map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
}

function ifReadable(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
