import { generateKeyPairSync, createPrivateKey, randomBytes, webcrypto, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

/** Both in PEM. */
export interface KeyPair {
  certificate: string;
  key: string;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const HOUR_MS = 3_600_000;
const DAYS = { authority: 3650, leaf: 365 };

type Keys = x509.X509CertificateCreateWithKeyParams;
x509.cryptoProvider.set(webcrypto as Parameters<typeof x509.cryptoProvider.set>[1]);

async function signingKeyOf(pem: string): Promise<Keys["signingKey"]> {
  const der = createPrivateKey(pem).export({ type: "pkcs8", format: "der" });
  return webcrypto.subtle.importKey("pkcs8", der, ALGORITHM, false, ["sign"]);
}

async function issue(
  commonName: string,
  days: number,
  extensions: x509.Extension[],
  issuer?: KeyPair,
): Promise<KeyPair> {
  const { publicKey, privateKey: key } = generateKeyPairSync("ec", {
    namedCurve: ALGORITHM.namedCurve,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
  const subject = new x509.Name([{ CN: [commonName] }]);
  const parent = issuer && new x509.X509Certificate(issuer.certificate);
  const own = new x509.PublicKey(publicKey);
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${randomBytes(15).toString("hex")}`,
    subject,
    issuer: parent?.subjectName ?? subject,
    // Backdated, since clocks differ.
    notBefore: new Date(Date.now() - HOUR_MS),
    notAfter: new Date(Date.now() + days * 24 * HOUR_MS),
    publicKey: own,
    signingKey: await signingKeyOf(issuer?.key ?? key),
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(own),
      await x509.AuthorityKeyIdentifierExtension.create(parent?.publicKey ?? own),
    ],
  });
  return { certificate: `${certificate.toString("pem")}\n`, key };
}

export function createAuthority(commonName: string): Promise<KeyPair> {
  return issue(commonName, DAYS.authority, [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
  ]);
}

/** A server's certificate allows client use too: peers dial each other, and etcd's HTTP gateway dials etcd. */
export function issueLeaf(issuer: KeyPair, commonName: string, hosts: string[]): Promise<KeyPair> {
  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  const names = hosts.map((value) => ({ type: isIP(value) ? ("ip" as const) : ("dns" as const), value }));
  const extensions = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension(hosts.length > 0 ? [serverAuth, clientAuth] : [clientAuth]),
    ...(hosts.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
  ];
  return issue(commonName, DAYS.leaf, extensions, issuer);
}

/** When two thirds of a certificate's life are over. One that cannot be read is due at once. */
export function renewalTimeOf(certificate: string): number {
  try {
    const { validFrom, validTo } = new X509Certificate(certificate);
    return (Date.parse(validFrom) + 2 * Date.parse(validTo)) / 3;
  } catch {
    return 0;
  }
}
