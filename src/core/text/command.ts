/** A text that a shell reads as one word, whatever is in it. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A command for a person to paste. It names the variant, so that it cannot hit a later one. */
export function commandFor(action: string, agent: string, variant: string): string {
  const endOfOptions = variant.startsWith("-") ? "-- " : "";
  return `scoregate ${action} ${agent} ${endOfOptions}${shellWord(variant)}`;
}
