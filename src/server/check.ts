import { messageOf } from "../core/refusal.ts";
import { SECOND } from "../core/time/duration.ts";
import type { ConfigCheck } from "../integrations/config-check.ts";
import { tryDatabase } from "../store/store.ts";
import { type Config, checkAddress } from "./config.ts";
import { createLog } from "./log.ts";
import { createWiring } from "./wiring.ts";

const TIMEOUT_MS = 15 * SECOND;

export interface CheckResult {
  name: string;
  ok: boolean;
  detail: string;
}

/** Tries everything that the config names, so that a wrong key is found before the first rollback. */
export function runChecks(config: Config): Promise<CheckResult[]> {
  const checks: ConfigCheck[] = [
    { name: "config", success: "is valid", attempt: () => checkAddress(config) },
    {
      name: "database",
      success: "can be opened",
      attempt: () => tryDatabase(config.database, createLog("silent")),
    },
    ...createWiring(config).checks,
  ];
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return Promise.all(checks.map((check) => runCheck(check, signal)));
}

async function runCheck({ name, success, attempt }: ConfigCheck, signal: AbortSignal): Promise<CheckResult> {
  try {
    await attempt(signal);
    return { name, ok: true, detail: success };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error) };
  }
}
