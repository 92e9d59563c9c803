import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { INSTALL_COMMANDS } from "../src/autofix/agent/check-preset.ts";
import { VERSION } from "../src/core/version.ts";
import { toolPath } from "./cluster/tools.ts";
import { launch } from "./support/cli.ts";
import { scratchFolder } from "./support/files.ts";

const NPM_10 = { npm: "10.9.11", node: () => process.execPath };
const NPM_12 = { npm: "12.2.3", node: () => toolPath("node") };

async function run(cwd, command, ...args) {
  const { code, stdout, stderr } = await launch(command, args, { cwd }).done;
  expect(code, stderr).toBe(0);
  return stdout;
}

/** An empty folder, and a shell in it that has this npm and Node. Global packages go to `global` there. */
async function machineWith({ npm, node }) {
  const [folder, tools] = [scratchFolder(), scratchFolder()];
  await run(tools, "npm", "install", "--prefix", tools, `npm@${npm}`);
  const bin = join(tools, "node_modules/.bin");
  symlinkSync(node(), join(bin, "node"));
  // `npm run` passes its own settings and its project's programs on, which a user's shell does not have.
  const unset = Object.keys(process.env).filter((name) => /^npm_(?!config_registry)/.test(name));
  const path = process.env.PATH.split(":").filter((part) => !part.includes("node_modules"));
  const sh = (script) =>
    run(
      folder,
      "env",
      ...unset.flatMap((name) => ["-u", name]),
      `PATH=${[bin, ...path].join(":")}`,
      `npm_config_prefix=${folder}/global`,
      ...["bash", "-ec", script],
    );
  expect(await sh("npm --version")).toBe(`${npm}\n`);
  return { folder, sh };
}

async function expectItWorks(sh, project) {
  expect(await sh(`cd ${project}; npx --no scoregate -- --version`)).toBe(`${VERSION}\n`);
  expect(await sh(`cd ${project}; npx --no scoregate demo`)).toContain(
    "Done: v42 promoted, v43 aborted, v44 aborted, v45 aborted, v46 aborted.",
  );
  const script = 'import("scoregate/client").then((client) => console.log(typeof client.createClient))';
  expect(await sh(`cd ${project}; node -e '${script}'`)).toBe("function\n");
}

describe.each([NPM_10, NPM_12])("with npm $npm", (tools) => {
  it("the guide's install works in another checkout of the project, with Scoregate's own gone", async () => {
    const [, guide] = /^```sh install\n(.*?)^```/ms.exec(readFileSync("docs/getting-started.md", "utf8"));
    const { folder, sh } = await machineWith(tools);
    mkdirSync(join(folder, "my-agent"));
    writeFileSync(join(folder, "my-agent/package.json"), '{ "private": true }');
    writeFileSync(join(folder, "my-agent/.gitignore"), "node_modules\n*.tgz\n");
    await sh(`git init my-agent; git clone ${resolve(".")} scoregate; cd scoregate\n${guide}`);

    await sh(
      `cd my-agent; git add --all; git -c user.name=test -c user.email=test@example.com commit -m Add`,
    );
    await sh("git clone my-agent elsewhere; rm -rf my-agent scoregate; cd elsewhere; npm ci");
    await expectItWorks(sh, "elsewhere");
  });

  it.each(["codex", "claude"])("the hint installs a %s that runs", async (preset) => {
    const { folder, sh } = await machineWith(tools);
    await sh(INSTALL_COMMANDS[preset]);
    const isolated = `unshare --map-root-user --net env -i PATH="$PATH" HOME=${folder}`;
    expect(await sh(`${isolated} global/bin/${preset} --version`)).toMatch(/\d+\.\d+\.\d+/);
  });
});

it("npm 10 still installs it from a git URL", async () => {
  const { sh } = await machineWith(NPM_10);
  await sh(`echo '{ "private": true }' > package.json; npm install git+${pathToFileURL(".")}`);
  await expectItWorks(sh, ".");
});

it("the Python client installs with pip from the repository, with its types", async () => {
  const folder = scratchFolder();
  await run(folder, "python3", "-m", "venv", "venv");
  await run(folder, "venv/bin/pip", "install", `git+${pathToFileURL(".")}#subdirectory=clients/python`);
  writeFileSync(
    join(folder, "agent.py"),
    'import scoregate\nsampled: int = scoregate.position("salt", "user")\nprint(sampled < 1)\n',
  );
  expect(await run(folder, "venv/bin/python", "agent.py")).toBe("True\n");
  const { stdout } = await launch(toolPath("mypy"), ["--python-executable", "venv/bin/python", "agent.py"], {
    cwd: folder,
  }).done;
  expect(stdout).toContain('expression has type "float", variable has type "int"');
});
