import { expect, it } from "vitest";
import vectors from "../../../../docs/assignment-vectors.json" with { type: "json" };
import { murmur3 } from "../../../../src/core/decide/split/hash.ts";
import { assign, isSampled } from "../../../../src/core/decide/split/split.ts";

it.each([
  ["", 0],
  ["test", 0xba6bd213],
  ["Hello, world!", 0xc0363e43],
  ["The quick brown fox jumps over the lazy dog", 0x2e4ff723],
])("the hash of %j is MurmurHash3's published value", (text, hash) => {
  expect(murmur3(text)).toBe(hash);
});

it("assigns as the published vectors say", () => {
  const variants = { baseline: { id: "v1" }, canary: { id: "v2" }, sampling: { baseline: 0.1, canary: 1 } };
  for (const { salt, subject, hash, weight, arm } of vectors.assignments) {
    expect(murmur3(`${salt}:${subject}`)).toBe(hash);
    expect(assign({ ...variants, salt, weight }, subject).arm).toBe(arm);
  }
  for (const { interactionId, sampleRate, sampled } of vectors.samples) {
    expect(isSampled(interactionId, sampleRate)).toBe(sampled);
  }
});

it("samples its rate of sequential ids", () => {
  const sampled = Array.from({ length: 50_000 }, (_, index) => isSampled(`reply-${index}`, 0.1)).filter(
    Boolean,
  );
  expect(sampled.length / 50_000).toBeCloseTo(0.1, 2);
});
