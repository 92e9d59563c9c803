export const ZERO_WIDTH_SPACE = "\u200b";

/** Text that Markdown shows as it is, and that the tracker and GitHub turn into no link and no mention. */
export function plain(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]>|~&!#$+]|<(?! )/g, "\\$&")
    .replace(/@|\\#(?=\d)|:(?=\/\/)|www(?=\.)|linear\.app(?=\/)/gi, `$&${ZERO_WIDTH_SPACE}`);
}

/** A link to one of our own pages, or to a URL that was checked to be HTTP(S). */
export function link(label: string, url: string): string {
  return `[${plain(label)}](${url.replace(/[()<>\s\\|]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`)})`;
}

/** Rows of cells that are already Markdown. */
export function table(header: string[], rows: (string | number)[][]): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** A fenced JSON block. What could end the fence or mention someone is escaped, and parses back unchanged. */
export function jsonBlock(value: unknown): string {
  const json = JSON.stringify(value, null, 2).replace(
    /[`@<]|(?<=linear\.app)\//gi,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `\`\`\`json\n${json}\n\`\`\``;
}

/** A fenced block whose fence is longer than any run of backticks in the text, so that nothing in it can end it. */
export function textBlock(text: string): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}text\n${text}\n${fence}`;
}
