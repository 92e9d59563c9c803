import { setTimeout as sleep } from "node:timers/promises";
import type { ReportView, RunView } from "../../api/views/triage.ts";
import { Refusal } from "../../core/refusal.ts";
import { digestHeadline } from "../../core/report/findings/render-digest.ts";
import { connect, type RemoteOptions } from "../../local/remote.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { columns, print, redraw } from "../output.ts";

const POLL_MS = 250;
const EXPLAINED = 3;

export async function triage(options: RemoteOptions & { dryRun?: boolean }): Promise<ExitCode> {
  const remote = connect(options);
  let run = (await remote.post<RunView>("/triage/runs", { dryRun: options.dryRun })).answer;
  redraw(process.stderr, "Reading the replies of the last days…");
  while (!run.report && !run.error) {
    await sleep(POLL_MS);
    run = await remote.get<RunView>(`/triage/runs/${run.id}`);
  }
  redraw(process.stderr, "");
  if (!run.report) throw new Refusal("busy", `The run met ${run.error}. The server will try it again.`);
  print(options, run.report, describe(run.report));
  return run.report.problems.length > 0 ? EXIT.undecided : EXIT.done;
}

function describe({ dryRun, findings, notable, actions, digest, problems }: ReportView): string[] {
  const indent = (line: string): string => `    ${line}`;
  const listed = notable.flatMap(({ title, urgency, parts, whyNot }, index) => [
    `${title}, urgency ${urgency}${whyNot ? `. Not filed now: ${whyNot}.` : ""}`,
    ...(index < EXPLAINED
      ? columns(
          parts.map(({ name, value, weight, detail }) => [
            name,
            value === null ? "unknown" : `${value.toFixed(2)} × ${weight}`,
            detail,
          ]),
        ).map(indent)
      : []),
  ]);
  const done = actions.flatMap(({ kind, title, message }) => [`${kind}: ${title}`, indent(message)]);
  const paragraphs = [
    [
      `Findings in the last 24 hours: ${findings}. ${notable.length > 0 ? "These stand out:" : "None calls for a new ticket."}`,
    ],
    listed,
    [
      dryRun ? "This was a dry run, and changed nothing. A real one would record:" : "Recorded:",
      ...(done.length > 0 ? done : ["Nothing new."]),
    ],
    [digestHeadline(digest)],
    problems,
  ];
  return [
    paragraphs
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.join("\n"))
      .join("\n\n"),
  ];
}
