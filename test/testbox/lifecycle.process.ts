import { existsSync, mkdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { isRunning, testRepository } from "../support/repository.ts";
import { get, manifestWith, serviceRepository, serviceWith } from "./service.ts";

const OK = [get("/", { status: 200 })];

/** A service that ignores SIGTERM, and has a child, which on Linux leaves its process group. Both say who they are. */
function stubbornRepository(checks) {
  const source = serviceWith(
    "return 'up';",
    `process.on("SIGTERM", () => {});
     const options = { detached: process.platform === "linux", stdio: "ignore" };
     const child = (await import("node:child_process")).spawn("sleep", ["600"], options);
     (await import("node:fs")).writeFileSync(process.env.PIDS, process.pid + " " + child.pid);`,
  );
  const repository = testRepository({ "app.mjs": source });
  const pidFile = join(repository.home, "pids");
  repository.write({ "testbox.yaml": manifestWith(checks, { env: { PIDS: pidFile } }) });
  const running = () =>
    existsSync(pidFile) ? readFileSync(pidFile, "utf8").split(" ").filter(Boolean).filter(isRunning) : [];
  return { ...repository, running, leftovers: () => [...running(), ...repository.scratches()] };
}

describe("prove", () => {
  it.each([
    ["crashes", { run: "echo no such table; exit 3" }, "app exited with 3 before it was ready."],
    [
      "never listens",
      { run: "echo no such table; sleep 600", readyWithin: "2s" },
      "app was not ready within 2 seconds: nothing listens",
    ],
    ["does not build", { build: "echo no such table; exit 1" }, "The build of app exited with 1."],
  ])("reports a service that %s with the end of its log", async (_, service, message) => {
    const repository = serviceRepository("", OK, service);
    const { code, stdout } = await repository.run(["prove"]);
    expect(stdout).toContain(message);
    expect(stdout).toContain("| no such table");
    expect([code, repository.scratches()]).toEqual([2, []]);
  });

  it("fails when a service dies during the checks", async () => {
    const source = serviceWith("console.log('out of memory'); process.exit(7);");
    const waitsForTheEnd = { log: { service: "app" }, expect: { text: "never" } };
    expect(await serviceRepository(source, [...OK, waitsForTheEnd]).json(["prove"])).toMatchObject({
      code: 1,
      problems: [{ message: "app exited with 7 while the testbox was up.", log: "out of memory" }],
    });
  });

  it("runs uncommitted work, without what git ignores, and never changes the checkout", async () => {
    const build = "test ! -e .env && cat new.txt > built.txt && rm notes.txt";
    const source = serviceWith("return (await import('node:fs')).readFileSync('built.txt', 'utf8');");
    const repository = serviceRepository(
      source,
      [get("/", { text: "fresh" })],
      { build },
      { ".gitignore": ".env", "notes.txt": "mine" },
    );
    repository.write({ "new.txt": "fresh", ".env": "KEY=1" });
    const before = repository.snapshot();
    expect(await repository.json(["prove", "--against", "main"])).toMatchObject({
      code: 0,
      revision: { hasEdits: true },
    });
    expect(repository.snapshot()).toEqual(before);
  });

  it.each(["SIGINT", "SIGKILL"])("leaves no process and no folder after %s", async (signal) => {
    const repository = stubbornRepository([{ command: "sleep 600" }]);
    const run = repository.launch(["prove"]);
    await expect.poll(repository.running).toHaveLength(2);
    run.child.kill(signal);
    const { code, stderr } = await run.done;
    if (signal === "SIGINT")
      expect([code, stderr, repository.leftovers()]).toEqual([2, expect.stringMatching(/^Interrupted/), []]);
    await expect.poll(repository.leftovers).toEqual([]);
  });

  it("removes the folder of a testbox that a power cut left", async () => {
    const repository = serviceRepository(serviceWith("return 'up';"), OK);
    const abandoned = join(repository.env.TMPDIR, `scoregate-${process.getuid()}`, "t00000000000");
    mkdirSync(join(abandoned, "own"), { recursive: true });
    utimesSync(abandoned, 0, 0);
    expect((await repository.run(["prove"])).code).toBe(0);
    expect(repository.scratches()).toEqual([]);
  });
});

describe("a testbox that stays up", () => {
  const bringUp = (repository, ...flags) => {
    onTestFinished(() => repository.run(["testbox", "down", "--all"]));
    return repository.json(["testbox", "up", ...flags]);
  };

  it("follows edits, survives a broken one, and starts nothing again when nothing changed", async () => {
    const source = (word) =>
      serviceWith(`if (url === "/work") console.log("worked"); return "${word} " + process.pid;`);
    const checks = [
      get("/work", { text: "two" }),
      { log: { service: "app" }, expect: { text: "worked" }, timeout: "3s" },
    ];
    const repository = serviceRepository(source("one"), checks);
    const { id, parts } = await bringUp(repository);
    const ask = async () => (await fetch(parts[0].address, { headers: { connection: "close" } })).text();
    const check = (...only) => repository.json(["testbox", "check", ...only]);

    const first = await ask();
    expect(await check()).toMatchObject({ code: 1, checks: [{ outcome: "failed" }, { outcome: "passed" }] });
    // The line of the run before is no evidence for this one.
    expect(await check("claim 2")).toMatchObject({ code: 1, checks: [{ number: 2, outcome: "failed" }] });
    expect(await ask()).toBe(first);

    repository.write({ "app.mjs": "not a program" });
    expect(await check()).toMatchObject({
      code: 2,
      problems: [{ log: expect.stringContaining("SyntaxError") }],
    });
    repository.write({ "app.mjs": source("two") });
    expect(await check()).toMatchObject({ code: 0, verdict: "proved" });
    expect((await check("1")).summary).toBe("1 check passed, and 1 more not run");
    expect((await repository.run(["testbox", "logs", "app"])).stdout).toBe("worked\nworked\n");
    expect(
      await repository.run(["testbox", "exec", "--", "sh", "-c", 'echo "$APP_URL"; exit 5']),
    ).toMatchObject({
      code: 5,
      stdout: `${parts[0].address}\n`,
    });

    repository.write({
      "testbox.yaml": manifestWith(checks, {}, { base: { search: "http://search.test" } }),
    });
    expect((await check()).error).toContain("Take it down, and up again");
    expect(await repository.json(["testbox", "down"])).toMatchObject({ code: 0, ids: [id] });
    expect(repository.scratches()).toEqual([]);
    expect((await check()).error).toContain("No testbox is up");
  }, 60_000);

  it("does not take an edit that a command made to the copy for the checkout's", async () => {
    const repository = testRepository({
      "check.sh": "exit 1",
      "testbox.yaml": { checks: [{ claim: "It passes", command: "sh check.sh" }] },
    });
    await bringUp(repository);
    expect((await repository.run(["testbox", "exec", "echo 'exit 0' > check.sh"])).code).toBe(0);
    expect((await repository.json(["testbox", "check"])).verdict).toBe("failed");
  });

  it("stops by itself when it is forgotten", async () => {
    const repository = stubbornRepository(OK);
    expect((await bringUp(repository, "--idle", "200ms")).code).toBe(0);
    await expect.poll(repository.leftovers).toEqual([]);
  });

  it("is not left half started by a caller that was killed", async () => {
    const repository = stubbornRepository(OK);
    repository.replace("testbox.yaml", '"run"', '"ready": { "log": "never" }, "run"');
    const run = repository.launch(["testbox", "up"]);
    await expect.poll(repository.running).toHaveLength(2);
    run.child.kill("SIGKILL");
    await expect.poll(repository.leftovers).toEqual([]);
  });

  it("must be named when there are several", async () => {
    const repository = serviceRepository(serviceWith("return 'up';"), OK);
    const [{ id }] = await Promise.all([bringUp(repository), bringUp(repository)]);
    expect((await repository.json(["testbox", "down"])).error).toContain("2 testboxes are up");
    expect((await repository.json(["testbox", "check", "--id", id])).verdict).toBe("proved");
  });
});
