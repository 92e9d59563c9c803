export type Variables = Record<string, string>;

/** What any program needs in order to find its tools, speak the user's language and trust the same certificates. */
export const BASIC_VARIABLES = [
  "PATH",
  "HOME",
  "USER",
  "LANG",
  "LC_ALL",
  "TZ",
  "TMPDIR",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
];

/** Those of the named variables that are set. */
export function pickVariables(from: Record<string, string | undefined>, names: string[]): Variables {
  const picked: Variables = {};
  for (const name of names) {
    const value = from[name];
    if (value !== undefined) picked[name] = value;
  }
  return picked;
}

export function basicVariables(): Variables {
  return pickVariables(process.env, BASIC_VARIABLES);
}
