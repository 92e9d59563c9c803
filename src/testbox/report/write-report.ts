import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, Refusal } from "../../core/refusal.ts";
import type { Evidence } from "../evidence.ts";
import { evidenceHtml } from "./html.ts";

/** Returns the report's path. With no folder it goes in a new temporary one, and never in the checkout. */
export function writeReport(evidence: Evidence, folder: string | undefined): string {
  try {
    if (folder) mkdirSync(folder, { recursive: true });
    const path = resolve(folder ?? mkdtempSync(join(tmpdir(), "scoregate-report-")), "report.html");
    writeFileSync(path, evidenceHtml(evidence));
    return path;
  } catch (error) {
    throw new Refusal("invalid", `Cannot write the report: ${messageOf(error)}`);
  }
}
