import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";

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
export function defaultAuthorities(): string[] {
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
  // Most are in several of these places, and each is dear to parse.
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
