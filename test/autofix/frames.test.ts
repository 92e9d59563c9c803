import { spawnSync } from "node:child_process";
import { expect, it } from "vitest";
import { matchFrame } from "../../src/autofix/evidence/match-frames.ts";
import { readStackFrames } from "../../src/core/fix/stack-frames.ts";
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
