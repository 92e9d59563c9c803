import type { RolloutAtOnset, TicketEvidence } from "../../core/fix/ticket-evidence.ts";
import { DAY, SECOND } from "../../core/time/duration.ts";
import { type PrivateGit, resolveCommit } from "../private-git.ts";
import { blameFrames, type FrameInSource, findOwnFrames } from "./blame-frames.ts";
import { findIgnoredCommits } from "./ignored-commits.ts";
import { findUsualWords } from "./search-terms.ts";

const MAX_COMMITS = 300;
/** Without a healthy commit to start from, commits from this long before the onset are looked at. */
const LOOK_BACK_MS = 14 * DAY;
const FILES_OF_COMMIT = 200;
const LINES_OF_FILE = 400;
const LINE_CHARACTERS = 2000;

export interface FileChange {
  path: string;
  /** Its first changed lines. */
  removed: string[];
  added: string[];
}

/** A commit as it landed on the branch. A merge stands for all that it brought. */
export interface LandedCommit {
  hash: string;
  subject: string;
  landedAt: number;
  files: FileChange[];
  /** The variant that first carried it, if that was rolled out at the onset. */
  shippedIn: string | null;
}

export interface History {
  faultyCommit: string;
  /** The commit of a rollback's variant, if this clone has it. */
  rolledBack: string | null;
  /** Whether `commits` are exactly those between the healthy variant and the faulty one. */
  isBounded: boolean;
  frames: FrameInSource[];
  /** The words of the errors that so many files have that they point to none. */
  usualWords: string[];
  /** Newest first. */
  commits: LandedCommit[];
  isCut: boolean;
}

/** The commits that can have caused a fault. */
export async function readHistory(repository: PrivateGit, evidence: TicketEvidence): Promise<History> {
  const { rollouts, isRollback, beganAt, lastSeenAt } = evidence;
  const { head } = repository.checkout;
  const rolledBack = isRollback ? await resolveCommit(repository, rollouts[0]?.commit ?? null) : null;
  // A rollback's variant was made before it started. A fault in production ran whatever had landed by then.
  const madeBy = isRollback ? (beganAt ?? lastSeenAt) : lastSeenAt;
  const [newest] = await listCommits(repository, [`--min-age=${seconds(madeBy)}`, head]);
  const faultyCommit = rolledBack ?? newest ?? head;

  const stack = evidence.errors.flatMap((error) => error.frames);
  const ownFrames = await findOwnFrames(repository, faultyCommit, stack);
  const filesInStack = ownFrames.map(({ file }) => `:(literal)${file}`);
  /** Those that changed a file in the stack come first, so that they are read however many there are. */
  const listRange = async (range: string[]): Promise<string[]> => {
    const inStack =
      filesInStack.length > 0 ? await listCommits(repository, [...range, "--", ...filesInStack]) : [];
    return [...inStack, ...(await listCommits(repository, range))];
  };

  const shippedIn = new Map<string, string>();
  for (const rollout of rollouts) {
    const range = await rangeOfRollout(repository, rollout);
    for (const hash of range ? await listRange([range]) : []) shippedIn.set(hash, rollout.variant);
  }
  const isBounded = rolledBack !== null && shippedIn.size > 0;
  const since = seconds((beganAt ?? lastSeenAt) - LOOK_BACK_MS);
  // A repository's first commit added every line, which says nothing.
  const recent = isBounded ? [] : await listRange([`--max-age=${since}`, "--min-parents=1", faultyCommit]);
  const hashes = [...new Set([rolledBack ?? [], [...shippedIn.keys()], recent].flat())];

  const read = hashes.slice(0, MAX_COMMITS);
  const ignored = await findIgnoredCommits(
    repository,
    read.filter((hash) => hash !== rolledBack),
  );
  const frames = await blameFrames(repository, faultyCommit, ownFrames, ignored);
  const usualWords = await findUsualWords(repository, faultyCommit, evidence);

  const commits: LandedCommit[] = [];
  for (const hash of read.filter((one) => !ignored.includes(one)))
    commits.push({ ...(await readCommit(repository, hash)), shippedIn: shippedIn.get(hash) ?? null });
  commits.sort((left, right) => right.landedAt - left.landedAt);
  return {
    faultyCommit,
    rolledBack,
    isBounded,
    frames,
    usualWords,
    commits,
    isCut: hashes.length > MAX_COMMITS,
  };
}

function seconds(time: number): number {
  return Math.max(0, Math.ceil(time / SECOND));
}

async function listCommits(repository: PrivateGit, range: string[]): Promise<string[]> {
  const listed = await repository.run([
    "rev-list",
    "--first-parent",
    `--max-count=${MAX_COMMITS + 1}`,
    ...range,
  ]);
  return listed.split("\n").filter(Boolean);
}

/** Null unless the commits of both its variants are known. */
async function rangeOfRollout(repository: PrivateGit, rollout: RolloutAtOnset): Promise<string | null> {
  const commit = await resolveCommit(repository, rollout.commit);
  const baseline = await resolveCommit(repository, rollout.baselineCommit);
  return commit && baseline ? `${baseline}..${commit}` : null;
}

async function readCommit(repository: PrivateGit, hash: string): Promise<Omit<LandedCommit, "shippedIn">> {
  const show = ["show", "--first-parent", "-m", "--no-renames", "--format=%ct %s", hash];
  // A commit whose diff is too large to read is judged by its subject and its time.
  const text =
    (await repository.ask([...show, "--unified=0", "--ignore-all-space", "--ignore-blank-lines"])) ??
    (await repository.run([...show, "--no-patch"]));
  const [header = "", ...diffs] = text.split(/^diff --git /m);
  const [, time, subject = ""] = /^(\d+) (.*)/.exec(header) ?? [];
  return {
    hash,
    subject,
    landedAt: Number(time) * SECOND,
    files: diffs.slice(0, FILES_OF_COMMIT).map(readFileChange),
  };
}

function readFileChange(diff: string): FileChange {
  const [names = ""] = diff.split("\n", 1);
  // Without renames, both halves of "a/PATH b/PATH" are the same.
  const path = names.slice((names.length + 1) / 2).replace(/^"?b\/|"$/g, "");
  const firstHunk = diff.indexOf("\n@@");
  const lines = firstHunk < 0 ? [] : diff.slice(firstHunk).split("\n", LINES_OF_FILE);
  const marked = (sign: string): string[] =>
    lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1, LINE_CHARACTERS));
  return { path, removed: marked("-"), added: marked("+") };
}
