import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { clusterOf } from "../../../../src/core/measure/errors/cluster.ts";
import { mask } from "../../../../src/core/measure/errors/mask.ts";

it.each([
  ["Request req_8Hk2Lm9Qx timed out after 30000ms", "Request <id> timed out after <time>"],
  ["run 3f2b8c1e-9a4d-4e7f-b1c2-0d9e8f7a6b5c failed at 2026-03-01T10:15:00Z", "run <id> failed at <time>"],
  ["GET https://api.example.com/v1/items?id=7 returned 503", "GET <url> returned 503"],
  ["connect ECONNREFUSED 10.1.2.3:5432", "connect ECONNREFUSED <address>"],
  ["connect ECONNREFUSED ::1:5432", "connect ECONNREFUSED <address>"],
  ["cannot open /var/data/a.txt or C:\\Users\\x\\b.txt", "cannot open <path> or <path>"],
  ['no account for "Jo Example" (jo@example.com)', "no account for <text> (<email>)"],
  ["the model didn't answer and can't retry", "the model didn't answer and can't retry"],
  ['tool "search_v2" failed with status 429', 'tool "search_v2" failed with status 429'],
  ["502 Bad Gateway", "502 Bad Gateway"],
  ["timed out with 500 ms left and 404 rows", "timed out with <time> left and <n> rows"],
  ["waited 834ms, 1.5 s and 1m2s for 2.5 GiB or 512kB", "waited <time> and <time> for <size> or <size>"],
  [
    "Client error '429 Too Many Requests' for url 'https://a.example/b'",
    "Client error '429 Too Many Requests' for url <text>",
  ],
  [
    "no result for call_xKpLmNqRsTuVwYzAbCdEfGhJ in get_customerOrderHistoryById",
    "no result for <id> in get_customerOrderHistoryById",
  ],
  ["'NoneType' object has no attribute 'strip'", "<text> object has no attribute 'strip'"],
  [
    '400 {"error":{"message":"no model \\"jo\\" at 7"}}',
    '400 {"error":{"message":"no model <text> at <n>"}}',
  ],
  ['bad input {"message":"I am Jo"}', 'bad input {"message":<text>}'],
  ['ValidationError: {"message": "I am Jo"}', 'ValidationError: {"message": <text>}'],
  [
    'sms failed with 400: {"to":"x","message":"Hi Jo"}',
    'sms failed with 400: {"to":<text>,"message":<text>}',
  ],
  ["Failed to parse Trip from completion {Jo}", "Failed to parse Trip from completion: <text>"],
  ["Blocked. User input: I am Jo", "Blocked. User input: <text>"],
  [
    'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: bad\nI am Jo\nagain',
    "ValueError: bad",
  ],
  [
    'Traceback (most recent call last):\n  File "a.py", line 1\nValidationError: 1 validation error for Trip\ncity\n  Field required',
    "ValidationError: <n> validation error for Trip city Field required",
  ],
  ["missing rows 4, 8, 15", "missing rows <n>"],
  ["boom\n    at run (/app/agent.js:10:3)\n    at main (/app/main.js:2:1)", "boom"],
  [
    'Traceback (most recent call last):\n  File "a.py", line 1\n    go()\nValueError: bad value 7\n',
    "ValueError: bad value <n>",
  ],
])("masks %j", (message, template) => {
  expect(mask(message)).toBe(template);
});

it("tells errors apart by type, status and tool, and not by stack or ids", () => {
  const idOf = (message, extra) => clusterOf({ type: "ToolError", message, ...extra }).id;
  const first = idOf("tool search got 500 for order 17");
  expect(idOf("tool search got 500 for order 9981", { stack: "at elsewhere" })).toBe(first);
  expect(idOf("tool search got 429 for order 17")).not.toBe(first);
  expect(idOf("tool refund got 500 for order 17")).not.toBe(first);
  expect(idOf("tool search got 500 for order 17", { type: "OtherError" })).not.toBe(first);
});

it("a fingerprint keeps its id from release to release, since it is not stored to be clustered again", () => {
  expect(clusterOf({ message: "one", fingerprint: "f" }).id).toBe("5c3fab1f79bb");
});

it("a fingerprint overrides the message", () => {
  expect(clusterOf({ message: "one", fingerprint: "f" }).id).toBe(
    clusterOf({ message: "two", fingerprint: "f" }).id,
  );
});

it.each([
  ["openai.RateLimitError", "openai.RateLimitError"],
  ["HTTP 500", "HTTP 500"],
  ["ValueError: my card number", "ValueError"],
  ["<!channel>", "Error"],
  ["Jo Example 555-1234", "Error"],
  [undefined, "Error"],
])("keeps the type %j to a name", (type, name) => {
  expect(clusterOf({ type, message: "" }).type).toBe(name);
});

it.each(parse(readFileSync("test/data/error-pairs.yaml", "utf8")))(
  "makes $clusters of $messages.0",
  ({ clusters, messages, hidden = [] }) => {
    expect(new Set(messages.map((message) => clusterOf({ message }).id)).size).toBe(clusters);
    for (const word of hidden) expect(messages.map(mask).join()).not.toContain(word);
  },
);

it.each([
  "java.net.SocketException in response.data.id",
  "user not found",
  "invalid user input",
  "the model may not answer",
  "cannot import agent.tools.py",
])("takes nothing in %j for a host, a user or a date", (message) => {
  expect(mask(message)).toBe(message);
});

it.each([
  "Failed to create chat completion: rate limit reached",
  "Failed to save user message: deadlock detected",
])("keeps the cause in %j", (message) => {
  expect(mask(message)).toBe(message);
});
