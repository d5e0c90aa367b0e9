/** Accepts a store's credentials as users save them: with a final newline, CRLF, spaces or a byte order mark. */
import { VARIABLES } from "../../api/agent-task.js";
import { PermanentError } from "../errors.js";

const ONE_LINE = /^(AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)|AZURE_STORAGE_(KEY|SAS_TOKEN))$/;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g;

/** Modifies `env` in place, because the SDKs read their variables from it. No error message quotes a value. */
export function trimCredentials(env: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(env).filter((each) => /^(AWS|AZURE)_/.test(each) || each === VARIABLES.googleKey)) {
    const value = env[name]?.trim() ?? "";
    if (ONE_LINE.test(name) && /[\r\n]/.test(value))
      throw new PermanentError(`${name} has several lines: put only its value into the Secret`);
    env[name] = value;
  }
}

/** OpenSSL silently skips a certificate that is indented, or that starts on the last line of the one before it. */
export function parseCertificates(text: string, secretName: string): string[] {
  const bodies = [...text.matchAll(CERTIFICATE)].map(([, body = ""]) => body.trim().replaceAll(/\s+/g, "\n"));
  if (bodies.length === 0)
    throw new PermanentError(`ca.crt of the Secret ${secretName} has no certificate in PEM format`);
  return bodies.map((body) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----\n`);
}
