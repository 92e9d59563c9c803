import assert from "node:assert/strict";
import { test } from "node:test";
import { lastQuestion } from "./agent.js";

test("the question is the user's last message", () => {
  const messages = [
    { role: "user", content: "Hello" },
    { role: "assistant", content: "How can I help?" },
    { role: "user", content: "How do I get a refund?" },
  ];
  assert.equal(lastQuestion(messages), "How do I get a refund?");
});
