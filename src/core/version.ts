import { createRequire } from "node:module";

/** package.json is its one source. `npm run generate` copies it to the chart, the Python client and the docs. */
export const VERSION: string = createRequire(import.meta.url)("../../package.json").version;

/** The server states its version in this header of every answer. */
export const VERSION_HEADER = "scoregate-version";

/** The release that a version belongs to, such as 0.3 for 0.3.1. Its patches all speak the same API. */
export function releaseOf(version: string): string {
  return version.split(".").slice(0, 2).join(".");
}
