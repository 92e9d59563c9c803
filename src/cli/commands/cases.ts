import { counted } from "../../core/text/excerpts.ts";
import { connect, type RemoteOptions, ticketPath } from "../../local/remote.ts";
import type { KeptCases } from "../../triage/keep-cases.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { print } from "../output.ts";

const NONE_TO_KEEP =
  "No transcript of that ticket is stored. Only those that the judge panel sampled are, until judge.keepTranscripts has passed.";

export async function keepCases(ticket: string, options: RemoteOptions): Promise<ExitCode> {
  const { answer } = await connect(options).post<KeptCases>(`${ticketPath(ticket)}/cases`, {});
  const { agent, kept, added } = answer;
  const summary = `Kept ${counted(kept, "case")}, ${added} of them new. Replay them with \`cases: { agent: ${agent} }\` in testbox.yaml.`;
  print(options, answer, [kept > 0 ? summary : NONE_TO_KEEP]);
  return kept > 0 ? EXIT.done : EXIT.undecided;
}
