import { z } from "zod";
import type { FreezeOfAllView } from "../../api/routes/freeze.ts";
import type { AttentionView } from "../../api/views/attention.ts";
import type { AgentView } from "../../api/views/schemas.ts";
import { Refusal } from "../../core/refusal.ts";
import { DURATION } from "../../core/time/duration.ts";
import type { RemoteOptions } from "../../local/remote.ts";
import { agentPath, connect } from "../../local/remote.ts";
import { describeFreezeView } from "../describe.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { print } from "../output.ts";

interface FreezeOptions extends RemoteOptions {
  note?: string;
  until?: string;
}

const MEANING = "Nothing starts or climbs, and no deadline runs. Rollbacks still happen.";

/** A date, perhaps with a time and a zone. Other spellings of a date are ambiguous. */
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/;

/** `--until` as the API takes it. A time with no zone is in this machine's. */
export function readUntil(text: string): string {
  if (DURATION.test(text)) return text;
  const [, date = "", time = "00:00", zone = ""] = TIME.exec(text.trim().toUpperCase()) ?? [];
  const parsed = new Date(`${date}T${time}${zone}`);
  if (z.iso.date().safeParse(date).success && !Number.isNaN(parsed.getTime())) return parsed.toISOString();
  throw new Refusal(
    "invalid",
    "--until must be a length of time such as 3d, or a time such as 2027-01-04T09:00.",
  );
}

export async function freeze(agent: string | undefined, options: FreezeOptions): Promise<ExitCode> {
  const body = {
    note: options.note,
    until: options.until === undefined ? undefined : readUntil(options.until),
  };
  const path = agent === undefined ? "/freeze" : `${agentPath(agent)}/freeze`;
  const { answer } = await connect(options).post<AgentView | FreezeOfAllView>(path, body);
  const who = agent === undefined ? "All agents are" : `${agent} is`;
  const toLift = `To lift it: scoregate unfreeze ${agent ?? ""}`.trim();
  print(options, answer, [`${who} ${describeFreezeView(answer.freeze)}.`, MEANING, toLift]);
  return EXIT.done;
}

export async function unfreeze(agent: string | undefined, options: FreezeOptions): Promise<ExitCode> {
  const remote = connect(options);
  const body = { note: options.note };
  if (agent !== undefined) {
    const { answer } = await remote.post<AgentView>(`${agentPath(agent)}/unfreeze`, body);
    const ofAll = `All agents are still ${describeFreezeView(answer.freeze)}. To lift that: scoregate unfreeze`;
    print(
      options,
      answer,
      answer.freeze ? [`${agent} has no freeze of its own now.`, ofAll] : [`${agent} is not frozen now.`],
    );
    return EXIT.done;
  }
  const { answer } = await remote.post<FreezeOfAllView>("/unfreeze", body);
  const { frozenAgents } = await remote.get<AttentionView>("/attention");
  const lines = ["There is no freeze of all agents now."];
  if (frozenAgents.length > 0)
    lines.push(`These have a freeze of their own, which stays: ${frozenAgents.join(", ")}`);
  print(options, { ...answer, frozenAgents }, lines);
  return EXIT.done;
}
