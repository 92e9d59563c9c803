import {
  createRedactor,
  passwordsIn,
  type Redact,
  type Secret,
  secretsOfVariables,
} from "../core/text/secrets.ts";
import { OWN_TOKENS, pickVariables } from "../local/environment.ts";
import { sourcesOf } from "./manifest/manifest.ts";
import type { Testbox } from "./running/testbox.ts";

/** Hides every variable that the manifests read, every password in an address, and what the checks have kept by then. */
export function redactorOf(testboxes: Testbox[]): Redact {
  // No process in a testbox is given these, but one could still come by them.
  const secrets: Secret[] = secretsOfVariables(pickVariables(process.env, OWN_TOKENS));
  for (const { manifest, runtime } of testboxes) {
    const sources = sourcesOf(manifest).map(({ url }) => url);
    const values = Object.values(manifest.services).flatMap(({ env }) => Object.values(env).map(String));
    const passwords = [...Object.values(runtime.aliases), ...sources, ...values].flatMap(passwordsIn);
    secrets.push(
      ...secretsOfVariables(manifest.variables),
      ...runtime.secrets(),
      ...passwords.map((value) => ({ value, label: "***" })),
    );
  }
  let made: { count: number; redact: Redact } | null = null;
  return (text) => {
    const kept = testboxes.flatMap(({ session }) => [...session.secrets.values()]);
    if (made?.count !== kept.length)
      made = { count: kept.length, redact: createRedactor([...secrets, ...kept]) };
    return made.redact(text);
  };
}
