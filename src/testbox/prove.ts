import type { Evidence } from "./evidence.ts";
import type { Check, Manifest } from "./manifest/manifest.ts";
import { openProof, type ProofOptions, selectChecks } from "./proof.ts";

/** Starts the testbox, runs every check, and stops everything, also when `signal` cuts it short. */
export async function prove(
  manifest: Manifest,
  options: ProofOptions,
  { signal, onCheck }: { signal: AbortSignal; onCheck?(check: Check): void },
): Promise<Evidence> {
  const since = performance.now();
  const checks = selectChecks(manifest);
  const proof = await openProof(manifest, options, signal);
  try {
    return await proof.check({ checks, since, leftOut: 0, isLast: true, signal, onCheck });
  } finally {
    await proof.close();
  }
}
