import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { readAutofixConfig } from "../src/autofix/config.ts";
import { policySchema } from "../src/core/decide/policy/policy.ts";
import { parseYaml } from "../src/core/parsing/yaml.ts";
import { configSchema } from "../src/server/config.ts";
import { readManifest } from "../src/testbox/manifest/read-manifest.ts";
import { launch, serveProcess } from "./support/cli.ts";
import { scratchFile } from "./support/files.ts";

const pages = ["README.md", ...readdirSync("docs").map((name) => join("docs", name))]
  .filter((name) => name.endsWith(".md"))
  .map((name) => ({ name, text: readFileSync(name, "utf8") }));

/** The code blocks whose opening fence reads `info`. */
const blocks = (info) =>
  pages.flatMap(({ name, text }) =>
    [...text.matchAll(new RegExp(`^\`\`\`${info}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => ({
      name,
      text: code,
    })),
  );

it("the README's four curl calls show an abort", async () => {
  const [{ text }] = blocks("sh quickstart");
  const server = await serveProcess({});
  // The reader's pause becomes a wait on the state.
  const [before, after] = text.replaceAll("http://127.0.0.1:7420", server.url).split("sleep 1;");
  const shell = launch("bash", ["-ec", `${before} read -r; echo; ${after}`]);
  await expect.poll(async () => (await server.get("/v1/agents/trial")).live).toBeNull();
  shell.child.stdin.end("\n");

  const { stdout } = await shell.done;
  expect(text.match(/curl /g)).toHaveLength(4);
  expect(JSON.parse(stdout.split("\n").at(-1)).last).toMatchObject({
    phase: "aborted",
    reason: { code: "score-drop" },
  });
});

it("the examples of config and policy parse", () => {
  const env = new Proxy(
    {},
    { get: (_, name) => (name.endsWith("URL") ? `https://example.com/${name}` : name.padEnd(32, "x")) },
  );
  expect(blocks("yaml config").map((block) => parseYaml({ ...block, env }, configSchema))).not.toEqual([]);
  expect(blocks("yaml policy").map((block) => parseYaml(block, policySchema))).not.toEqual([]);
  expect(blocks("yaml")).toEqual([]);
});

it.each([
  ["yaml testbox-first", 1],
  ["yaml testbox", 2],
  ["yaml testbox-pods", 1],
])("the testbox's example %s parses", (info, checks) => {
  const [{ text }] = blocks(info);
  expect(readManifest(scratchFile("testbox.yaml", text), null).checks).toHaveLength(checks);
});

it("the example of autofix.yaml parses", () => {
  const [{ text }] = blocks("yaml autofix");
  expect(readAutofixConfig(dirname(scratchFile("autofix.yaml", text))).checks).toHaveLength(2);
});

it("links between pages lead to files and headings that exist", () => {
  const anchorsOf = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap(({ name, text }) =>
    [...text.matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
      const path = file ? join(dirname(name), file) : name;
      return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
    }),
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
