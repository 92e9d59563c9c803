import { posix } from "node:path";
import { z } from "zod";
import { type Citation, MAX_CITATIONS } from "../../core/fix/investigation.ts";
import { isAncestor, readFileAt, resolveCommit } from "../private-git.ts";
import type { TicketWork } from "../ticket-work.ts";

const cited = z.object({
  file: z.string().max(1000).nullish(),
  line: z
    .union([
      z.int(),
      z
        .string()
        .regex(/^\d{1,9}$/)
        .transform(Number),
    ])
    .nullish(),
  commit: z.string().nullish(),
  interaction: z.union([z.string(), z.int().transform(String)]).nullish(),
});

/** A citation that exists, or what is wrong with one. That never repeats it, since it could be anything. */
type Checked = Citation | string;

/** The citations that exist. `doubt` is set if any does not, or if there is none. */
export async function checkCitations(
  work: TicketWork,
  workspaceFolder: string,
  given: unknown[],
): Promise<{ citations: Citation[]; doubt: string | null }> {
  const citations: Citation[] = [];
  let doubt = given.length === 0 ? "It cites nothing." : null;
  for (const [index, item] of given.entries()) {
    for (const checked of await checkItem(work, workspaceFolder, item)) {
      if (typeof checked === "string") doubt ??= `Its citation ${index + 1} ${checked}.`;
      else citations.push(checked);
    }
  }
  return { citations: citations.slice(0, MAX_CITATIONS), doubt };
}

/** One item can name several things, such as a file and its commit. */
async function checkItem(work: TicketWork, workspaceFolder: string, item: unknown): Promise<Checked[]> {
  const { file, line, commit, interaction } = cited.safeParse(item).data ?? {};
  const checked: Checked[] = [];
  if (file)
    checked.push(
      await checkFile(work, posix.normalize(file.replace(`${workspaceFolder}/`, "")), line ?? undefined),
    );
  if (commit) checked.push(await checkCommit(work, commit));
  if (interaction)
    checked.push(
      work.evidence.interactions.includes(interaction)
        ? { interaction }
        : "names an interaction that is not in the evidence",
    );
  return checked.length > 0 ? checked : ["names no file, commit or interaction"];
}

/** As the file is now or as it was in the faulty variant, and never as the agent has left it. */
async function checkFile(
  { repository, checkout, faultyCommit }: TicketWork,
  file: string,
  line?: number,
): Promise<Checked> {
  const versions = [
    await readFileAt(repository, checkout.head, file),
    await readFileAt(repository, faultyCommit, file),
  ];
  const lengths = versions.flatMap((text) => text?.replace(/\n$/, "").split("\n").length ?? []);
  if (lengths.length === 0) return "names a file that is not in the repository";
  if (line !== undefined && (line < 1 || line > Math.max(...lengths)))
    return "names a line that its file does not have";
  return { file, line };
}

async function checkCommit(
  { repository, checkout, faultyCommit }: TicketWork,
  hash: string,
): Promise<Checked> {
  const commit = await resolveCommit(repository, hash.trim());
  const isInHistory =
    commit !== null &&
    ((await isAncestor(repository, commit, checkout.head)) ||
      (await isAncestor(repository, commit, faultyCommit)));
  return isInHistory ? { commit } : "names a commit that is not in the history";
}
