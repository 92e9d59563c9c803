import type { Program } from "../../../local/program.ts";
import type { Aliases, Part, TestboxPlan } from "../runtime.ts";

/** A testbox whose parts are processes on this machine. */
export interface LocalTestbox extends TestboxPlan {
  ports: Record<string, number>;
  aliases: Aliases;
  /** The password of its PostgreSQL stores. */
  password: string;
  /** Whether it is audited, and strace can do that here. */
  isTraced: boolean;
  /** What is left to do in each store that waits for its first migration. */
  afterMigration: Map<string, () => Promise<void>>;
  parts: Map<string, Part & { program: Program }>;
}
