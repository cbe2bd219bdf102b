import { isIP } from "node:net";
import { generate } from "selfsigned";

/** PEM text. */
export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

type Extensions = NonNullable<NonNullable<Parameters<typeof generate>[1]>["extensions"]>;

/** A certificate authority: a root, or with `issuer` an intermediate. */
export function authority(name: string, issuer?: Certificate): Promise<Certificate> {
  return issue({ commonName: name }, [{ name: "basicConstraints", cA: true }], issuer);
}

export function serverCertificate(issuer: Certificate, host = "127.0.0.1"): Promise<Certificate> {
  const altName = isIP(host) ? { type: 7 as const, ip: host } : { type: 2 as const, value: host };
  return issue({ commonName: "server" }, [{ name: "subjectAltName", altNames: [altName] }], issuer);
}

/** An API server reads the user and the group from it. */
export function clientCertificate(issuer: Certificate, user: string, group: string): Promise<Certificate> {
  return issue({ commonName: user, organizationName: group }, [{ name: "extKeyUsage", clientAuth: true }], issuer);
}

async function issue(subject: Record<string, string>, extensions: Extensions, ca?: Certificate): Promise<Certificate> {
  const fields = Object.entries(subject).map(([name, value]) => ({ name, value }));
  const notBeforeDate = new Date(Date.now() - 60_000);
  const made = await generate(fields, {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate,
    extensions,
    ...(ca && { ca }),
  });
  return { cert: made.cert, key: made.private };
}
