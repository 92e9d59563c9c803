import type { ErasureView } from "../../api/routes/erase.ts";
import { MINUTE } from "../../core/time/duration.ts";
import type { RemoteOptions } from "../../local/remote.ts";
import { agentPath, connect } from "../../local/remote.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { columns, print } from "../output.ts";

/** Both read every record of an agent. */
const TIMEOUT_MS = 5 * MINUTE;

export async function erase(options: RemoteOptions & { subject: string }): Promise<ExitCode> {
  const { answer } = await connect(options, { timeoutMs: TIMEOUT_MS }).post<ErasureView>("/erasures", {
    subject: options.subject,
  });
  const rows = answer.agents.map(({ agent, interactions, errors, transcripts }) => [
    agent,
    interactions,
    errors,
    transcripts,
  ]);
  const erased = [
    "Erased the subject from these. Their scores stay, so no verdict changes.",
    ...columns([["AGENT", "INTERACTIONS", "ERRORS", "TRANSCRIPTS"], ...rows]),
  ];
  print(
    options,
    answer,
    rows.length > 0 ? erased : ["No agent has a record of this subject. Ids are matched exactly."],
  );
  return EXIT.done;
}

export async function remove(agent: string, options: RemoteOptions & { note?: string }): Promise<ExitCode> {
  const { answer } = await connect(options, { timeoutMs: TIMEOUT_MS }).post(`${agentPath(agent)}/remove`, {
    note: options.note,
  });
  print(options, answer, [`${agent} was removed, with its history. The audit log keeps its entries.`]);
  return EXIT.done;
}
