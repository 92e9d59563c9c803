import { join } from "node:path";
import { expect, it } from "vitest";
import { z } from "zod";
import { manifestFields } from "../../src/testbox/manifest/fields.ts";
import { readManifest } from "../../src/testbox/manifest/read-manifest.ts";
import { chooseInstall } from "../../src/testbox/postgres/install.ts";
import { connectionOf } from "../../src/testbox/postgres/source.ts";
import { readCaseFile } from "../../src/testbox/replay/cases.ts";
import { startOrder } from "../../src/testbox/running/start-order.ts";
import { scratchFile } from "../support/files.ts";

const SERVICE = "services:\n  app:\n    run: node app.js\n";
const variable = (name) => `\${${name}}`;
const withCheck = (...lines) =>
  `${SERVICE}checks:\n  - claim: It works\n${lines.map((line) => `    ${line}\n`).join("")}`;
const read = (text, env = {}) => readManifest(scratchFile("testbox.yaml", text), env);

const FORK =
  "cluster: { namespace: test }\nbase: { front: 'front:80' }\nservices:\n  app:\n    fork: deployment/app\n";
const inCluster = (check) => `${FORK}checks:\n  - { claim: It works, ${check} }\n`;

it.each([
  ["services:\n  app: { build: make }", ":2: services.app: needs run"],
  [`${SERVICE}    fork: deployment/app`, ":4: services.app.fork: is only for a manifest with a cluster"],
  [withCheck("command: 'true'", "through: [app]"), "through: is only for a manifest with a cluster"],
  [`${FORK}    run: node app.js`, ":6: services.app.run: is not for a fork"],
  [`${FORK}    build: make\n    image: app:latest`, "or testboxes would run each other's builds"],
  [
    `${FORK}stores:\n  cache: { run: redis-server, url: "redis://$HOST" }`,
    "or an image with its port and url",
  ],
  [`${FORK}stores:\n  cache: { image: redis, port: 6379, url: "redis://cache" }`, "url: needs $HOST"],
  [inCluster("command: 'true', through: [ap]"), 'no fork is named "ap". Did you mean "app"?'],
  [inCluster("log: { service: front }, expect: { text: up }"), "a log check needs a fork"],
  [inCluster("replay: { service: app, path: /, cases: { agent: a } }"), "are not sent into a shared cluster"],
  [inCluster("page: { service: front }"), "base.front: must be an http:// or https:// URL"],
])("what a runtime cannot do is refused by name: %#", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

it.each([
  [`${SERVICE}    redy: /ready`, ':4: unknown key "redy" in services.app. Did you mean "ready"?'],
  [
    `${SERVICE}    env:\n      DB: { alias: ap }`,
    ':5: services.app.env.DB: nothing is named "ap". Did you mean "app"?',
  ],
  [
    `${SERVICE}    env:\n      KEY: "${variable("KEY")}"`,
    ":5: services.app.env.KEY: the environment variable KEY is unset",
  ],
  [
    `${SERVICE}    env: { KEY: ${variable("KEY")} }`,
    ":4: Unexpected flow-map-start at node end. Put the variable in quotes",
  ],
  [
    `${SERVICE}    env: { KEY: "${variable("KEY:-none")}" }`,
    ":4: services.app.env.KEY: a variable cannot have a default",
  ],
  [
    `${SERVICE}    build: app --at ${variable("APP_URL")}`,
    ":4: services.app.build: the environment variable APP_URL is unset",
  ],
  [`${SERVICE}base:\n  app: http://base`, ":2: services.app: is also the name of another part"],
  ["stores:\n  db: { seed: seed.sql }", ":2: stores.db: needs engine: postgres"],
  ["stores:\n  db:\n    engine: postgres\n    seed: no.sql", ":4: stores.db.seed: there is no such file"],
  [
    "stores:\n  db:\n    engine: postgres\n    from: mysql://db",
    ":4: stores.db.from: must be a postgres:// URL",
  ],
  [withCheck(), ":5: checks[0]: needs exactly one of command, http"],
  [withCheck("http: { service: app, path: / }"), ":5: checks[0]: asserts nothing"],
  [
    withCheck("http: { service: app, path: / }", "expect: { json: {} }"),
    ":7: checks[0].expect.json: matches anything",
  ],
  [withCheck("log: { service: app }", 'expect: { text: "" }'), ":7: checks[0].expect.text: must"],
  [
    withCheck("log: { service: api }", "expect: { text: up }"),
    ':6: checks[0].log.service: no service is named "api"',
  ],
  [
    withCheck("command: npm test", "expect: { status: 200 }"),
    ":7: checks[0].expect.status: a check of kind command takes text",
  ],
  [
    withCheck("sql: { store: app, query: select 1 }", "expect: { rows: 1 }"),
    ":6: checks[0].sql.store: no store",
  ],
  [withCheck("manual: {}"), ":6: checks[0].manual.why: is required"],
])("a bad manifest names its line: %#", (text, message) => {
  expect(() => read(text)).toThrow(`testbox.yaml${message}`);
});

it("a variable is filled into a value, and passed beside a shell command", () => {
  const text = `${SERVICE}    build: echo ${variable("NAME")} ${variable("PORT")}\n    env: { KEY: "a ${variable("KEY")}" }`;
  expect(read(text, { NAME: "; rm x", KEY: "secret", OTHER: "unread" })).toMatchObject({
    services: { app: { build: `echo ${variable("NAME")} ${variable("PORT")}`, env: { KEY: "a secret" } } },
    variables: { NAME: "; rm x", KEY: "secret" },
  });
});

it.each(["\r\n", "\r"])("a manifest whose lines end in %j reads the same", (ending) => {
  const text = `# A comment\n${withCheck("command: npm test")}`;
  expect(read(text.replaceAll("\n", ending))).toEqual(read(text));
});

it("the published schema is the manifest's", async () => {
  const schema = z.toJSONSchema(manifestFields, { io: "input" });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../../docs/testbox.schema.json");
});

it("a service starts after those that it names, and a cycle starts together", () => {
  const needs = (alias) => ({ env: { URL: { alias } } });
  expect(
    startOrder({ web: needs("api"), api: needs("db"), left: needs("right"), right: needs("left") }),
  ).toEqual([["api"], ["web"], ["left", "right"]]);
});

it("PostgreSQL has the source's version, or the nearest newer one, and a missing one says how to install it", () => {
  const installs = [17, 14, 15].map((major) => ({ major }));
  expect([15, 16, null].map((source) => chooseInstall(installs, source).major)).toEqual([15, 17, 17]);
  expect(() => chooseInstall(installs, 18)).toThrow("apt-get install postgresql-18");
  expect(() => chooseInstall([], null)).toThrow("`apt-get install postgresql`");
});

it("a database's password is kept off the command line", () => {
  expect(connectionOf("postgres://app:p%40ss@db/app?sslmode=require")).toEqual({
    argument: "--dbname=postgres://app@db/app?sslmode=require",
    env: { PGPASSWORD: "p@ss" },
  });
});

const CASE = '{"id":1,"messages":[{"role":"user","content":"Hi"}]}';
const readCases = (text) =>
  readCaseFile(join(scratchFile("cases.jsonl", text), ".."), "cases.jsonl", { min: 1, max: 4 });

it.each([`\ufeff${CASE}\r\n\r\n`, `[\n${CASE}\n]`])("cases read the same as people save them: %#", (text) => {
  expect(readCases(text)).toEqual([{ id: "1", messages: [{ role: "user", content: "Hi" }] }]);
});

it.each([
  [`${CASE}\n${CASE}`, 'cases.jsonl:2: the id "1" is used twice'],
  [`${CASE}\n{"id":`, "cases.jsonl:2: not JSON"],
  [CASE.replace("{", '{"at_least":3,'), 'cases.jsonl:1: unknown key "at_least". Did you mean "atLeast"?'],
  [CASE.replace("{", '{"atLeast":7,'), "cases.jsonl:1: atLeast: 7 is off"],
  ['{"id":1,"messages":[]}', "cases.jsonl:1: messages: must have a message"],
  ["\n", "has no cases"],
])("a bad case names its line: %#", (text, message) => {
  expect(() => readCases(text)).toThrow(message);
});
