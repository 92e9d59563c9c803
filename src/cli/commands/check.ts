import { runChecks } from "../../server/check.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { columns, print } from "../output.ts";
import { type ConfigOptions, loadConfig } from "./serve.ts";

export async function check(options: ConfigOptions & { json?: boolean }): Promise<ExitCode> {
  const checks = await runChecks(loadConfig(options));
  print(
    options,
    { checks },
    columns(checks.map(({ name, ok, detail }) => [ok ? "ok" : "FAILED", name, detail])),
  );
  return checks.every(({ ok }) => ok) ? EXIT.done : EXIT.badInput;
}
