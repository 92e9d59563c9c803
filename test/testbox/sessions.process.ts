import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { isRunning, testRepository } from "../support/repository.ts";
import {
  casesOf,
  get,
  manifestWith,
  NUMBER_JUDGE,
  replayOf,
  serviceRepository,
  serviceWith,
} from "./service.ts";

const PROVE = ["prove", "--against", "main"];
const outcomesOf = ({ checks }) =>
  checks.map(({ outcome, before }) => `${outcome} ${before?.outcome ?? "-"}`);

/** It keeps each thread's history itself, and streams how many turns that has had. */
const SIGN_IN = serviceWith(
  `const { authorization, cookie } = response.req.headers;
   if (url === "/login") { response.setHeader("set-cookie", "sid=" + sid + "; Secure; HttpOnly"); return { session: { token } }; }
   console.log("seen", authorization, cookie);
   if (authorization !== "Bearer " + token || cookie !== "sid=" + sid) { response.statusCode = 401; return "Who are you?"; }
   if (url === "/me") return token;
   const { thread } = JSON.parse(body);
   turns[thread] = (turns[thread] ?? 0) + 1;
   return "data: " + JSON.stringify({ piece: String(turns[thread]) }) + "\\n\\n";`,
  'const [token, sid, turns] = ["token-" + crypto.randomUUID(), "sid-" + crypto.randomUUID(), {}];',
);

it("each side signs in for itself, a replay sends a case's turns one by one, and what is kept stays secret", async () => {
  const headers = { authorization: "Bearer {{token}}" };
  const turn = (role) => ({ role, content: "1" });
  const messages = ["user", "assistant", "user", "assistant", "user"].map(turn);
  const repository = serviceRepository(
    SIGN_IN,
    [
      get("/me", { status: 401 }),
      { http: { service: "app", path: "/login", body: {} }, keep: { token: "session.token" } },
      { http: { service: "app", path: "/me", headers }, expect: { text: "token-" } },
      { http: { service: "app", path: "/me", headers: { ...headers, cookie: "" } }, expect: { status: 401 } },
      replayOf({ headers, body: { say: "{{message}}", thread: "{{thread}}" }, answer: "piece" }),
      replayOf({ body: { say: "{{message}}", thread: "{{thread}}" } }),
      { http: { service: "app", path: "/login" }, keep: { other: "session.id" } },
    ],
    {},
    { "cases.jsonl": casesOf(30, () => ({ messages })), "judge.mjs": NUMBER_JUDGE },
  );
  const proof = await repository.json(PROVE);
  expect(outcomesOf(proof)).toEqual([
    ...Array(4).fill("passed passed"),
    "passed -",
    "could-not-run -",
    "failed failed",
  ]);
  expect(proof.checks[4].seen).toContain("Average 3.00 against 3.00");
  expect(proof.checks[5].details[0].text).toContain("Now: (it answered 401) Who are you?");
  expect(proof.checks[5].log).toContain("seen undefined sid=(the cookie sid)");
  expect(proof.checks[6].seen).toBe("The response has no session.id to keep.");
  expect(JSON.stringify(proof) + readFileSync(proof.report, "utf8")).not.toMatch(/(token|sid)-[0-9a-f]{8}/);
});

it("neither a replay's case nor a stranger's request changes the session, and a decoded cookie stays secret", async () => {
  const source = serviceWith(
    `const { cookie } = response.req.headers;
     if (!cookie) response.setHeader("set-cookie", "sid=s%3A" + ++visitors + "-secret-of-a-visitor");
     console.log(decodeURIComponent(cookie));
     return url === "/chat" ? { content: cookie ? "1" : "4" } : "visitor " + /A(\\d+)/.exec(cookie)?.[1];`,
    "let visitors = 0;",
  );
  const stranger = { http: { service: "app", path: "/", headers: { Cookie: "" } }, expect: { status: 200 } };
  const checks = [
    replayOf(),
    get("/", { status: 200 }),
    stranger,
    get("/", { text: "visitor 9" }),
    get("/", { status: 500 }),
  ];
  const files = { "cases.jsonl": casesOf(8, () => ({ atLeast: 4 })), "judge.mjs": NUMBER_JUDGE };
  const proof = await serviceRepository(source, checks, {}, files).json(["prove"]);
  expect(proof.checks.map(({ outcome }) => outcome)).toEqual([...Array(4).fill("passed"), "failed"]);
  expect(proof.checks[4].log).toContain("sid=(the cookie sid)");
});

it("a ref's service gets the installed packages, and the old manifest's ref may be gone", async () => {
  const checks = [get("/", { text: "installed" })];
  const source = serviceWith("return word;", 'import word from "./node_modules/word.mjs";');
  const repository = serviceRepository(source, checks, { ref: "gone" }, { ".gitignore": "node_modules" });
  repository.write({
    "node_modules/word.mjs": 'export default "installed";',
    "testbox.yaml": manifestWith(checks, { ref: "main" }),
  });
  const proof = await repository.json(PROVE);
  expect(outcomesOf(proof)).toEqual(["passed passed"]);
  expect(proof.against.refusal).toContain("no commit gone");
});

it("every worse answer can be read beside the earlier one, however long, and even when its score is cached", async () => {
  const answering = (content) => serviceWith(`return { content: ${JSON.stringify(content)} };`);
  const files = { "cases.jsonl": casesOf(40), "judge.mjs": NUMBER_JUDGE };
  const repository = serviceRepository(answering(`4.${"0".repeat(9000)}`), [replayOf()], {}, files);
  repository.write({ "app.mjs": answering("2") });
  await repository.json(PROVE);
  const [{ seen, details }] = (await repository.json(PROVE)).checks;
  expect(seen).toContain("The cache had 40");
  expect(details.map(({ text }) => /\nNow: 2\nBefore: 4\.0+…$/.test(text))).toEqual(Array(40).fill(true));
});

it("an old commit that only timed out does not show the change", async () => {
  const repository = serviceRepository(serviceWith(""), [get("/", { status: 200 }, { timeout: "2s" })]);
  repository.write({ "app.mjs": serviceWith('return "here";') });
  const proof = await repository.json(PROVE);
  expect(outcomesOf(proof)).toEqual(["passed unclear"]);
  expect(readFileSync(proof.report, "utf8")).toContain("Could not compare");
});

it("a commit from before the manifest is lent its files, and a service can come from another branch", async () => {
  const repository = testRepository({ "app.mjs": serviceWith('return "old";') });
  repository.git("checkout", "--quiet", "-b", "other");
  repository.commit({ "app.mjs": serviceWith('return "other";') });
  repository.git("checkout", "--quiet", "main");
  const services = {
    app: { run: "node app.mjs" },
    neighbour: { run: "node app.mjs", ref: "other" },
    model: { run: "node proof/model.mjs", env: { AT: { alias: "app", part: "host" } } },
  };
  const ask = (service, text) => ({ http: { service, path: "/" }, expect: { text } });
  repository.write({
    "app.mjs": serviceWith('return "new";'),
    "proof/model.mjs": 'import "./serve.mjs";',
    "proof/serve.mjs": serviceWith('return "at " + process.env.AT + ".";'),
    "testbox.yaml": manifestWith(
      [ask("app", "new"), ask("neighbour", "other"), ask("model", "at 127.0.0.1.")],
      {},
      { services },
    ),
  });
  const proof = await repository.json(PROVE);
  expect(outcomesOf(proof)).toEqual(["passed failed", "passed passed", "passed passed"]);
  expect(proof.against.lent).toEqual(["proof/model.mjs", "proof/serve.mjs"]);
});

it("a coloured ready line, metrics that redirect, a long TMPDIR and a daemon with no variables are all ordinary", async () => {
  const source = serviceWith(
    `if (url === "/metrics") { response.writeHead(307, { location: "/metrics/" }); return ""; }
     return "scrapes_total " + ++scrapes;`,
    'let scrapes = 0; setTimeout(() => console.log("\\x1b[32mis\\x1b[0m up"), 50);',
  );
  const checks = [{ metric: { service: "app", name: "scrapes_total" }, expect: { rises: true } }];
  const repository = serviceRepository(source, checks);
  const [pidFile, TMPDIR] = [join(repository.home, "pid"), join(repository.home, "long".repeat(30))];
  const run = `setsid env -i /bin/sh -c 'echo $$ > ${pidFile}; exec /bin/sleep 100' & node app.mjs`;
  repository.commit({ "testbox.yaml": manifestWith(checks, { run, ready: { log: "is up" } }) });
  mkdirSync(TMPDIR);
  expect(await repository.json(PROVE, { TMPDIR })).toMatchObject({ verdict: "proved" });
  expect(isRunning(Number(readFileSync(pidFile, "utf8")))).toBe(false);
});
