import { expect, it } from "vitest";
import { eraseInAttempt } from "../../../../src/core/operate/erasure/erase.ts";
import { namesSubject } from "../../../../src/core/operate/erasure/names.ts";

it.each([
  ["chat/user-7/3", "user-7", true],
  ["chat-ann@example.com:1", "ann@example.com", true],
  ["42:1", "42", true],
  ["user-71", "user-7", false],
  ["bob.ann@example.com:1", "ann@example.com", false],
  ["ann@example.com.au:1", "ann@example.com", false],
  ["2026-10-01-abc", "2026", false],
  ["chat-9-42", "42", false],
])("whether %s names %s is %s", (id, subject, expected) => {
  expect(namesSubject(id, subject)).toBe(expected);
});

const afterErasing = (id, summary, patch) => {
  const draft = { summary, proof: null, change: { kind: "patch", patch } };
  const attempt = { state: "ready", reason: null, investigation: null, draft, events: [] };
  return eraseInAttempt(attempt, (word) => word === id, 0);
};

it("an erased id goes from a summary wherever it stands, and a number that short stays", () => {
  expect(afterErasing("user-7", "subject:user-7, /users/user-7/cart and user-71", "").draft.summary).toBe(
    "subject:(a reply), /users/(a reply)/cart and user-71",
  );
  expect(afterErasing("42", "See line 42.", "").draft.summary).toBe("See line 42.");
});

it("a draft is thrown away for an erased id, and not for a word or a number that was one", () => {
  const patch = "+if (role === 'admin') wait(30000); // ann@example.com";
  expect(["ann@example.com", "admin", "30000"].map((id) => afterErasing(id, null, patch).state)).toEqual([
    "blocked",
    "ready",
    "ready",
  ]);
});
