import { stripVTControlCharacters } from "node:util";

/** Without colours and control characters, so that it cannot steer a terminal. Line breaks and tabs stay. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

export function startOf(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length)}…`;
}

export function endOf(text: string, length: number): string {
  return text.length <= length ? text : `…${text.slice(-length)}`;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** Such as "1 case" or "2 cases". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}
