import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";

/** Lowest first. A file may import from its own layer, and from those before it. */
const LAYERS = [
  ["core"],
  ["client"],
  ["store"],
  ["engine"],
  ["integrations"],
  ["judge", "triage"],
  ["local"],
  ["testbox"],
  ["autofix"],
  ["offline"],
  ["api", "server", "dashboard", "cli"],
];

const folderOf = (file) => file.split("/")[0];
const layerOf = (file) => LAYERS.findIndex((layer) => layer.includes(folderOf(file)));

const sources = new Map(
  readdirSync("src", { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file, readFileSync(join("src", file), "utf8")]),
);

const imports = [...sources].flatMap(([from, text]) =>
  [...text.matchAll(/(import type [^"]*)?(?:from |import\(|^import )"([^"]+)"/gm)].map(
    ([, types, target]) => ({
      from,
      to: target.startsWith(".") ? join(dirname(from), target) : target,
      isPackage: !target.startsWith("."),
      isTypeOnly: types !== undefined,
    }),
  ),
);
const ownImports = imports.filter(({ isPackage }) => !isPackage);

/** A chain of imports that leads back to its start, or null. */
function findCycle(edges) {
  const cleared = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];
    if (cleared.has(file)) return null;
    for (const { to } of edges.filter(({ from }) => from === file)) {
      const cycle = visit(to, [...path, file]);
      if (cycle) return cycle;
    }
    cleared.add(file);
    return null;
  };
  return edges.reduce((cycle, { from }) => cycle ?? visit(from, []), null);
}

it("every folder has a layer, and no import runs upward", () => {
  expect(readdirSync("src").sort()).toEqual(LAYERS.flat().sort());
  expect(ownImports.filter(({ from, to }) => layerOf(to) > layerOf(from))).toEqual([]);
});

it("no files import each other in a circle, types included", () => {
  expect(findCycle(ownImports)).toBeNull();
  expect(
    findCycle([
      { from: "a", to: "b" },
      { from: "b", to: "a" },
    ]),
  ).toEqual(["a", "b", "a"]);
});

it("SQL is only in the store", () => {
  const writesSql = /\.(selectFrom|selectNoFrom|insertInto|updateTable|deleteFrom|executeQuery)\(|\bsql[`<.]/;
  const outside = [...sources].filter(([file]) => folderOf(file) !== "store");
  expect(outside.filter(([, text]) => writesSql.test(text)).map(([file]) => file)).toEqual([]);
  const isDatabaseCode = ({ to }) =>
    /^(kysely|pg|@photostructure\/sqlite)$|^store\/database\/statements/.test(to);
  expect(imports.filter(isDatabaseCode).filter(({ from }) => folderOf(from) !== "store")).toEqual([]);
});

it("the server runs nobody's code", () => {
  const isOfCommands = (file) => ["local", "testbox", "autofix", "offline", "cli"].includes(folderOf(file));
  const runsCode = ({ to }) => isOfCommands(to) || /^node:(child_process|vm)$/.test(to);
  expect(imports.filter(runsCode).filter(({ from }) => !isOfCommands(from))).toEqual([]);
});

it("the gate knows a window by its own setup, and not by the policy's ladder", () => {
  const isOfGate = (file) => file.startsWith("core/decide/gate/");
  const ofGate = [...sources].filter(([file]) => isOfGate(file));
  expect(ofGate.length).toBeGreaterThan(0);
  const readsLadder = /policy\/ladder|policy\.(steps|holdback|sampling)\b/;
  expect(ofGate.filter(([, text]) => readsLadder.test(text)).map(([file]) => file)).toEqual([]);
});

it("no two exported types share a name", () => {
  const declared = [...sources.values()].flatMap((text) => [
    ...text.matchAll(/^export (?:interface|type|class) (\w+)/gm),
  ]);
  const names = declared.map(([, name]) => name);
  expect(names).toContain("Verdict");
  expect(names.filter((name, index) => names.indexOf(name) < index)).toEqual([]);
});

it("only the place that chooses a runtime knows of one", () => {
  const runtimeOf = (file) => /^testbox\/runtimes\/([^/]+)\//.exec(file)?.[1];
  const fromOutside = ownImports.filter(({ from, to }) => runtimeOf(to) && runtimeOf(to) !== runtimeOf(from));
  const isChoice = ({ from, to }) => from === "testbox/running/testbox.ts" && to.endsWith("/index.ts");
  expect(fromOutside.filter(isChoice)).not.toEqual([]);
  expect(fromOutside.filter((one) => !isChoice(one))).toEqual([]);
});

it("only a driver's own code knows which driver an agent has", () => {
  const namesDriver = /driver\.kind [!=]==|declarationOf\(|outsideDriverOf\(/;
  const files = [...sources].filter(([, text]) => namesDriver.test(text)).map(([file]) => file);
  const isOwn = (file) =>
    /\/rollout\/(driver\.ts|declared\.ts|outside\/)|^integrations\/kubernetes\//.test(file);
  expect(files.filter(isOwn)).not.toEqual([]);
  expect(files.filter((file) => !isOwn(file))).toEqual([]);
});

it("one integration never imports another", () => {
  const nameOf = (file) => /^integrations\/([^/]+)\//.exec(file)?.[1];
  expect(
    ownImports.filter(({ from, to }) => nameOf(from) && nameOf(to) && nameOf(from) !== nameOf(to)),
  ).toEqual([]);
});

it("the client uses the split and no package", () => {
  const isClientCode = (file) => /^(client|core\/decide\/split)\//.test(file);
  expect(imports.filter(({ from, to }) => isClientCode(from) && !isClientCode(to))).toEqual([]);
});

it("the architecture's page names only files that exist", () => {
  const page = readFileSync("docs/architecture.md", "utf8");
  const paths = [...page.matchAll(/`([\w-]+\/[\w./-]*)`/g)].map(([, path]) => path);
  const isFromTheTop = (path) => [...LAYERS.flat(), "test", "docs", "charts"].includes(folderOf(path));
  const named = paths.filter((path) => isFromTheTop(path) && !path.includes("NAME"));
  expect(named.length).toBeGreaterThan(50);
  expect(named.filter((path) => !existsSync(path) && !existsSync(join("src", path)))).toEqual([]);
});

it("the dashboard takes only types from the rest", () => {
  const outside = ownImports.filter(
    ({ from, to }) => folderOf(from) === "dashboard" && folderOf(to) !== "dashboard",
  );
  expect(outside.filter(({ isTypeOnly }) => !isTypeOnly)).toEqual([]);
});
