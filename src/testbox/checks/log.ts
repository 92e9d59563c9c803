import { printable } from "../../core/text/excerpts.ts";
import { spellDuration } from "../../core/time/duration.ts";
import { waitUntil } from "../../local/wait-until.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import type { Testbox } from "../running/testbox.ts";
import type { Part } from "../runtimes/runtime.ts";
import { failed, type Observation, passed } from "./observation.ts";

/**
 * Notes where the log stands, and returns the check itself. That reads what the service printed while it
 * started and from now on, so that a line of an earlier run of the checks does not pass it.
 */
export function prepareLogCheck(
  check: CheckOf<"log">,
  testbox: Testbox,
  signal: AbortSignal,
): () => Promise<Observation> {
  const { action, expect, timeoutMs } = check;
  const part = testbox.runtime.parts.get(action.service) as Part;
  const { startupLog, hasBeenChecked } = part;
  const from = hasBeenChecked ? part.log.length() : startupLog.length;
  const read = (): string => printable(startupLog + part.log.since(from));
  const text = String(expect.text);

  return async () => {
    const isOver = (log: string): boolean => log.includes(text) || part.ending() !== null;
    const log = await waitUntil(read, isOver, { timeoutMs, signal });
    const position = log.indexOf(text);
    if (position < 0)
      return failed(`The log did not have the text within ${spellDuration(timeoutMs)}.`, {
        title: "Log",
        text: log,
        keep: "end",
      });
    const lineEnd = log.indexOf("\n", position + text.length);
    const line = log.slice(log.lastIndexOf("\n", position) + 1, lineEnd < 0 ? undefined : lineEnd);
    return passed("The log has the text.", { title: "Line", text: line });
  };
}
