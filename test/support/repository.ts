import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { launchCli } from "./cli.ts";
import { scratchFolder } from "./files.ts";

const AUTHOR = [
  "-c",
  "user.name=Scoregate tests",
  "-c",
  "user.email=tests@example.com",
  "-c",
  "commit.gpgsign=false",
];

export function gitIn(folder, args, env) {
  return execFileSync("git", [...AUTHOR, ...args], {
    cwd: folder,
    env: { ...process.env, ...env },
    stdio: "pipe",
  })
    .toString()
    .trim();
}

/** A git repository with one commit, and commands that run in it with temporary folders and a cache of their own. */
export function testRepository(files, env = {}) {
  const home = scratchFolder();
  const [folder, temporary] = [join(home, "repository"), join(home, "tmp")];
  mkdirSync(folder);
  mkdirSync(temporary);
  // PostgreSQL runs as another user when the tests run as root.
  chmodSync(home, 0o755);
  const scratches = join(temporary, `scoregate-${process.getuid()}`);

  const repository = {
    home,
    folder,
    env: { TMPDIR: temporary, XDG_CACHE_HOME: join(home, "cache"), ...env },
    git: (...args) => gitIn(folder, args),
    read: (name) => readFileSync(join(folder, name), "utf8"),
    /** An object is written as JSON, which is also YAML. Null deletes the file. */
    write(changes) {
      for (const [name, content] of Object.entries(changes)) {
        mkdirSync(dirname(join(folder, name)), { recursive: true });
        if (content === null) rmSync(join(folder, name));
        else
          writeFileSync(
            join(folder, name),
            typeof content === "string" ? content : JSON.stringify(content, null, 1),
          );
      }
    },
    replace(name, from, to) {
      expect(repository.read(name)).toContain(from);
      repository.write({ [name]: repository.read(name).replace(from, () => to) });
    },
    commit(changes = {}, message = "A change", commitEnv = {}) {
      repository.write(changes);
      repository.git("add", "--all");
      gitIn(folder, ["commit", "--quiet", "--allow-empty", "--message", message], commitEnv);
      return repository.git("rev-parse", "HEAD");
    },
    launch: (args, more) => launchCli(args, { cwd: folder, env: { ...repository.env, ...more } }),
    run: (args, more) => repository.launch(args, more).done,
    async json(args, more) {
      const { code, stdout, stderr } = await repository.run([...args, "--json"], more);
      expect(stdout, stderr).not.toBe("");
      return { code, stderr, ...JSON.parse(stdout) };
    },
    /** The scratch folders that are there now. */
    scratches: () => (existsSync(scratches) ? readdirSync(scratches).map((id) => join(scratches, id)) : []),
    /** Every file with its content, those of git included. */
    snapshot: () =>
      readdirSync(folder, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => [
          join(parentPath, name),
          readFileSync(join(parentPath, name), "base64"),
        ]),
  };
  repository.git("init", "--quiet", "--initial-branch=main");
  repository.commit(files, "The first commit");
  return repository;
}

/** A zombie counts as ended, since not every first process reaps them. */
export function isRunning(pid) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
