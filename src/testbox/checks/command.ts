import { printable } from "../../core/text/excerpts.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import { BAGGAGE_VARIABLE } from "../manifest/variables.ts";
import type { Testbox } from "../running/testbox.ts";
import { couldNotRun, failed, type Observation, passed } from "./observation.ts";
import type { Sending } from "./through.ts";

/** The shell's own codes for a command that is not there, or not executable. */
const NOT_STARTED = [126, 127];

export async function checkCommand(
  check: CheckOf<"command">,
  { runtime, manifest }: Testbox,
  { signal, baggage }: Sending,
): Promise<Observation> {
  const { action: command, expect, env, timeoutMs } = check;
  const { code, description, output, isCut, isTimedOut } = await runtime.exec(command, manifest, {
    env: baggage ? { ...env, [BAGGAGE_VARIABLE]: baggage } : env,
    timeoutMs,
    signal,
  });
  const detail = { title: "Output", text: output, keep: "end" as const };
  if (NOT_STARTED.includes(Number(code)))
    return couldNotRun(`The shell could not start it: it ${description}.`, detail);
  if (code !== 0) return { ...failed(`It ${description}.`, detail), isTimedOut };
  if (expect.text === undefined) return passed("It exited with 0.", detail);
  if (printable(output).includes(expect.text))
    return passed("It exited with 0, and printed the text.", detail);
  return failed(
    `It exited with 0, but ${isCut ? "the end of its output" : "its output"} does not have the text.`,
    detail,
  );
}
