export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

/** A text in which each full commit hash is as git shows it. */
export function withShortCommits(text: string): string {
  return text.replace(/\b[0-9a-f]{40,64}\b/g, shortCommit);
}
