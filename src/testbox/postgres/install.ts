import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "../../local/find-program.ts";
import { StartFailure } from "../running/start-failure.ts";

/** Debian, Red Hat and Homebrew each keep a folder for every major version, off PATH. */
const VERSION_FOLDERS: [parent: string, name: RegExp][] = [
  ["/usr/lib/postgresql", /^\d+$/],
  ["/usr", /^pgsql-\d+$/],
  ["/opt/homebrew/opt", /^postgresql@\d+$/],
  ["/usr/local/opt", /^postgresql@\d+$/],
];

export interface PostgresInstall {
  /** The folder of its programs. */
  bin: string;
  major: number;
}

export function findInstalls(): PostgresInstall[] {
  const installs: PostgresInstall[] = [];
  for (const [parent, name] of VERSION_FOLDERS.filter(([folder]) => existsSync(folder))) {
    for (const folder of readdirSync(parent).filter((entry) => name.test(entry))) {
      const bin = join(parent, folder, "bin");
      if (existsSync(join(bin, "initdb"))) installs.push({ bin, major: Number(/\d+$/.exec(folder)) });
    }
  }
  const onPath = findProgram("initdb");
  if (!onPath) return installs;
  const version = execFileSync(onPath, ["--version"], { encoding: "utf8" });
  return [{ bin: dirname(realpathSync(onPath)), major: Number(/\d+/.exec(version)) }, ...installs];
}

/** The source's own major version, or else the nearest newer one, since pg_dump cannot read a newer server. */
export function chooseInstall(installs: PostgresInstall[], sourceMajor: number | null): PostgresInstall {
  const oldestFirst = installs.toSorted((left, right) => left.major - right.major);
  const chosen =
    sourceMajor === null ? oldestFirst.at(-1) : oldestFirst.find(({ major }) => major >= sourceMajor);
  if (chosen) return chosen;
  const wanted = sourceMajor === null ? "PostgreSQL" : `PostgreSQL ${sourceMajor} or newer`;
  const [debian, homebrew] = sourceMajor === null ? ["", ""] : [`-${sourceMajor}`, `@${sourceMajor}`];
  throw new StartFailure(
    `A postgres store needs ${wanted}, and its initdb was not found. ` +
      `Install it with \`apt-get install postgresql${debian}\` or \`brew install postgresql${homebrew}\`, or put it on PATH.`,
  );
}

/** PostgreSQL refuses to run as root. */
export function unprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const idOf = (flag: string): number => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: idOf("-u"), gid: idOf("-g") };
}
