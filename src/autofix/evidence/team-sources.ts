import type { TicketEvidence } from "../../core/fix/ticket-evidence.ts";
import { VARIABLE } from "../../core/parsing/variables.ts";
import { messageOf } from "../../core/refusal.ts";
import { counted, endOf, printable, startOf } from "../../core/text/excerpts.ts";
import type { Redact } from "../../core/text/secrets.ts";
import { HOUR, MINUTE, SECOND, toIso } from "../../core/time/duration.ts";
import { basicVariables } from "../../local/environment.ts";
import { inShell } from "../../local/program.ts";
import type { PrivateGit } from "../private-git.ts";
import type { RunSettings } from "../ticket-work.ts";
import { inWorkspace } from "../workspace.ts";

const LOGS_TIMEOUT_MS = 2 * MINUTE;
const LOG_CHARACTERS = 500_000;
const QUERY_LIMITS = { maxRows: 200, timeoutMs: 30 * SECOND };
const ROWS_CHARACTERS = 100_000;
/** Logs begin this long before the onset, to show what changed. */
const LEAD_MS = HOUR;

/** What one of the team's own sources gave. */
export interface SourceResult {
  fileName: string;
  /** It can hold users' words, so only `note` goes on the ticket. */
  text: string;
  note: string;
}

interface SourceRequest extends RunSettings {
  repository: PrivateGit;
  agent: string;
  evidence: TicketEvidence;
  redact: Redact;
}

/** Runs `logs` and `queries`. One that fails is noted, and the investigation goes on without it. */
export async function readTeamSources(request: SourceRequest): Promise<SourceResult[]> {
  const { logs, queries } = request.config;
  const results = logs ? [await readLogs(request, logs)] : [];
  if (!queries) return results;
  const url = queries.database.replace(VARIABLE, (_, name: string) =>
    String(request.variables.queries[name]).trim(),
  );
  for (const [name, query] of Object.entries(queries.byName))
    results.push(await readRows(request, url, name, query));
  return results;
}

async function readLogs(request: SourceRequest, command: string): Promise<SourceResult> {
  const { checkout, variables, agent, evidence, redact } = request;
  const env = {
    ...basicVariables(),
    ...variables.logs,
    SINCE: toIso((evidence.beganAt ?? evidence.lastSeenAt) - LEAD_MS),
    UNTIL: toIso(evidence.lastSeenAt + MINUTE),
    SCOREGATE_AGENT: agent,
  };
  const { code, description, stdout, output } = await inWorkspace(
    request,
    checkout.head,
    ({ scratch, folder }) =>
      scratch.run({ argv: inShell(command), cwd: folder, env, timeoutMs: LOGS_TIMEOUT_MS }),
  );
  const text = endOf(redact(printable(code === 0 ? stdout : output)), LOG_CHARACTERS);
  const lines = counted(text.split("\n").filter(Boolean).length, "line");
  const note =
    code === 0 ? `The logs gave ${lines}` : `The logs could not be read: the command ${description}`;
  return { fileName: "logs.txt", text, note };
}

async function readRows(
  { redact, say }: SourceRequest,
  url: string,
  name: string,
  query: string,
): Promise<SourceResult> {
  const { queryReadOnly } = await import("../../store/read-only-query.ts");
  const fileName = `queries/${encodeURIComponent(name)}.txt`;
  try {
    if (!/^postgres(ql)?:\/\//.test(url)) throw new Error("its database must be a postgres:// URL");
    const { rows, isCut } = await queryReadOnly(url, query, QUERY_LIMITS);
    const text = startOf(redact(rows.map((row) => JSON.stringify(row)).join("\n")), ROWS_CHARACTERS);
    return {
      fileName,
      text,
      note: `The query ${name} gave ${isCut ? "over " : ""}${counted(rows.length, "row")}`,
    };
  } catch (error) {
    // A database's error can quote a row, so it stays off the ticket. What it quotes is left out here too.
    const text = redact(messageOf(error));
    say(`The query ${name} failed: ${printable(text).replace(/: ".*/s, "")}`);
    return { fileName, text, note: `The query ${name} failed` };
  }
}
