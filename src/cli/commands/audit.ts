import type { AuditEntryView } from "../../api/routes/audit.ts";
import { Refusal } from "../../core/refusal.ts";
import type { RemoteOptions } from "../../local/remote.ts";
import { connect } from "../../local/remote.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { columns, print } from "../output.ts";

interface AuditOptions extends RemoteOptions {
  actor?: string;
  action?: string;
  limit: string;
}

export async function audit(agent: string | undefined, options: AuditOptions): Promise<ExitCode> {
  if (!/^[1-9]\d*$/.test(options.limit))
    throw new Refusal("invalid", "--limit must be a whole number above 0.");
  const query = new URLSearchParams({ limit: String(Math.min(1000, Number(options.limit))) });
  for (const [name, value] of Object.entries({ agent, actor: options.actor, action: options.action }))
    if (value !== undefined) query.set(name, value);
  const items = await connect(options).all<AuditEntryView>(`/audit?${query}`, Number(options.limit));
  const rows = items.map((entry) => [
    `${entry.at.slice(0, 19)}Z`,
    entry.actor,
    entry.action,
    entry.agent ?? "-",
    detailOf(entry),
  ]);
  print(
    options,
    { items },
    rows.length > 0
      ? columns([["WHEN", "WHO", "ACTION", "AGENT", "DETAIL"], ...rows])
      : ["No entry matches."],
  );
  return EXIT.done;
}

function detailOf({ detail, interactionId, note }: AuditEntryView): string {
  return [detail, interactionId && `Interaction: ${interactionId}`, note && `Note: ${note}`]
    .filter(Boolean)
    .join(" ");
}
