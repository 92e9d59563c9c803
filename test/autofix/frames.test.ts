import { spawnSync } from "node:child_process";
import { expect, it } from "vitest";
import { matchFrame } from "../../src/autofix/evidence/match-frames.ts";
import { readStackFrames } from "../../src/core/fix/stack-frames.ts";
import { fitStack } from "../../src/core/measure/errors/stack.ts";
import { testRepository } from "../support/repository.ts";

const FILES = [
  "src/total.mjs",
  "src/index.js",
  "web/index.js",
  "index.js",
  "src/orders/list.ts",
  "app/total.py",
  "app/main.py",
  "src/main/java/com/acme/Total.java",
  "cmd/total.go",
  "lib/total.rb",
];
const matched = (stack) => readStackFrames(stack).flatMap((frame) => matchFrame(frame, FILES) ?? []);

it("a real stack of Node's is matched to the repository's files", () => {
  const { folder } = testRepository({
    "src/total.mjs": "export const total = (order) =>\n  order.items.length;\n",
    "main.mjs":
      'import { total } from "./src/total.mjs";\ntry { [{}].map(total); } catch ({ stack }) { console.log(stack); }\n',
  });
  const { stdout } = spawnSync(process.execPath, ["main.mjs"], { cwd: folder, encoding: "utf8" });
  expect(matched(stdout)).toEqual([{ file: "src/total.mjs", line: 2 }]);
});

it.each([
  [
    'Traceback (most recent call last):\n  File "/srv/app/main.py", line 9, in run\n' +
      '  File "/usr/lib/python3.11/json/main.py", line 1, in x\n' +
      '  File "/srv/app/total.py", line 3, in total\nKeyError: 1',
    ["app/total.py:3", "app/main.py:9"],
  ],
  [
    "java.lang.NullPointerException\n\tat com.acme.Total.count(Total.java:12)\n\tat java.base/java.lang.Thread.run(Thread.java:833)",
    ["src/main/java/com/acme/Total.java:12"],
  ],
  [
    "panic: nil map\n\ngoroutine 1 [running]:\nmain.total()\n\t/build/cmd/total.go:7 +0x1d",
    ["cmd/total.go:7"],
  ],
  [
    "lib/total.rb:4:in `count': undefined method\n\tfrom /srv/lib/total.rb:9:in `run'",
    ["lib/total.rb:4", "lib/total.rb:9"],
  ],
  [
    "Error\n    at run (C:\\srv\\web\\index.js:5:1)\n    at /srv/index.js:6:1",
    ["web/index.js:5", "index.js:6"],
  ],
  [
    "Error\n    at get (/srv/node_modules/pg/src/index.js:5:1)\n    at list (/srv/dist/orders/list.js:80:3)",
    ["src/orders/list.ts:null"],
  ],
  ["Error: could not fetch src/index.js:80 for a user", []],
])("the frames of stack %# are found, the innermost first", (stack, frames) => {
  expect(matched(stack).map(({ file, line }) => `${file}:${line}`)).toEqual(frames);
});

const firstFrame = (stack, files) => {
  const [found] = readStackFrames(fitStack(stack)).flatMap((frame) => matchFrame(frame, files) ?? []);
  return found ? `${found.file}:${found.line}` : null;
};

it.each([
  ['  File "/srv/.venv/lib/python3.12/site-packages/desk/cart.py", line 7, in add', "src/desk/cart.py"],
  ['  File "/srv/desk/größe.py", line 7, in add', "desk/größe.py"],
  ["    at GET (/srv/app/(desk)/[id]/route.ts:7:1)", "app/(desk)/[id]/route.ts"],
  ["    at file:///D:/srv/app/%5Bid%5D/gr%C3%B6%C3%9Fe.js:7:1", "app/[id]/größe.js"],
  ["    at add (d:\\srv\\lib\\cart.js:7:1)", "lib/cart.js"],
  ["    at add (webpack://desk/./lib/cart.ts:7:1)", "lib/cart.ts"],
  ["    at async add (webpack-internal:///(rsc)/./lib/cart.ts:7:1)", "lib/cart.ts"],
  [
    "acme.dev/desk/internal/cart.Add(...)\n\tacme.dev/desk/internal/cart/add.go:7 +0x2f",
    "internal/cart/add.go",
  ],
])("%s is in %s", (stack, file) => {
  expect(firstFrame(stack, [file, "README.md"])).toBe(`${file}:7`);
});

it.each([
  ["\tat io.other.xml.Reader.next(Reader.java:7)", ["src/main/java/dev/acme/util/Reader.java"]],
  ["\tnet/http/server.go:7 +0x2f\n\tother.dev/web@v1.9.0/server.go:7 +0x2f", ["server.go"]],
  ["    at add (/srv/dist/main.js:7:1)", ["src/main.ts"]],
  ["    at add (/srv/build/server.js:7:1)", ["server.js"]],
  [
    '  File "/srv/lib/site-packages/openai/chat.py", line 7, in add',
    ["desk/__init__.py", "desk/openai/chat.py"],
  ],
])("%s is in none of %j", (stack, files) => {
  expect(firstFrame(stack, files)).toBeNull();
});

it("a Java error's first frame is its last cause's, however long the stack", () => {
  const framework = "\tat org.other.web.Filter.run(Filter.java:1)\n".repeat(400);
  const stack = `Failed\n\tat dev.acme.Api.get(Api.java:3)\n${framework}Caused by: Null\n\tat dev.acme.Cart.add(Cart.java:7)`;
  expect(firstFrame(stack, ["dev/acme/Api.java", "dev/acme/Cart.java"])).toBe("dev/acme/Cart.java:7");
});

it("a real traceback of Python's, long and from a TaskGroup, leads to the line of its first cause", () => {
  const layers = Array.from(
    { length: 60 },
    (_, index) => `def layer${index}(then):\n  return layer${index + 1}(then)  # ${"-".repeat(90)}\n`,
  );
  const { folder } = testRepository({
    "vendor/framework.py": `${layers.join("")}def layer60(then):\n  return then()\n`,
    "cart.py": "def add():\n  return {}['price']\n",
    "main.py": `import asyncio, cart
from vendor.framework import layer0
async def reply():
  try: layer0(cart.add)
  except KeyError as error: raise RuntimeError("tool failed") from error
async def serve():
  async with asyncio.TaskGroup() as group: group.create_task(reply())
asyncio.run(serve())
`,
  });
  const { stderr } = spawnSync("python3", ["main.py"], { cwd: folder, encoding: "utf8" });
  expect(stderr.indexOf('cart.py"')).toBeGreaterThan(8000);
  expect(firstFrame(stderr, ["cart.py", "main.py"])).toBe("cart.py:2");
});
