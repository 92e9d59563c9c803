import { styleText } from "node:util";

/** Prints the value as JSON with `--json`, and otherwise the lines. */
export function print({ json }: { json?: boolean }, value: unknown, lines: string[]): void {
  console.log(json ? JSON.stringify(value, null, 2) : lines.join("\n"));
}

/** Whether a person is watching, so that lines can be redrawn. */
export function isInteractive(stream: NodeJS.WriteStream = process.stdout): boolean {
  return Boolean(stream.isTTY) && !process.env.CI && process.env.TERM !== "dumb";
}

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function columns(rows: (string | number)[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((width, row) => Math.max(width, String(row[column]).length), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => String(cell).padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export function progressBar(share: number, width = 20): string {
  const filled = Math.round(Math.min(1, share) * width);
  return `[${"#".repeat(filled)}${"-".repeat(width - filled)}]`;
}

/** One line at the bottom of a terminal, redrawn in place. An empty text clears it. */
export function redraw(stream: NodeJS.WriteStream, text: string): void {
  if (!isInteractive(stream)) return;
  stream.write(`\r\x1b[2K${text.slice(0, (stream.columns || 80) - 1)}`);
}

/** A bar is redrawn this often. Where there is no terminal, a line is printed this often instead. */
const PROGRESS_MS = { bar: 100, line: 5000 };

/** Shows on standard error how far some long work has come. */
export function showProgress(total: number, unit: string): { step(): void; end(): void } {
  const hasBar = isInteractive(process.stderr);
  let done = 0;
  let shownAt = performance.now();
  return {
    step(): void {
      const text = `${done++} of ${total} ${unit}`;
      if (performance.now() - shownAt < (hasBar ? PROGRESS_MS.bar : PROGRESS_MS.line)) return;
      shownAt = performance.now();
      if (hasBar) redraw(process.stderr, `${progressBar(done / total, 30)} ${text}`);
      else console.error(text);
    },
    end: () => redraw(process.stderr, ""),
  };
}
