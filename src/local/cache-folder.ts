import { homedir } from "node:os";
import { join } from "node:path";

/** For what only saves time, and can be deleted at any moment. It may not be there yet. */
export function cacheFolder(name: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "scoregate", name);
}
