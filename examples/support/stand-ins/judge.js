// A STAND-IN for a judge, so that the example needs no key. A real one would ask a model.
// It reads {id, transcript} lines and prints {id, score} lines, on the scale of 1 to 4.

import { createInterface } from "node:readline";
import { findArticle } from "./articles.js";

for await (const line of createInterface({ input: process.stdin })) {
  const { id, transcript } = JSON.parse(line);
  const article = findArticle(transcript.findLast(({ role }) => role === "user").content);
  const reply = transcript.at(-1).content;
  const forSteps = article && reply.includes(article.steps) ? 2 : 0;
  const forTitle = article && reply.includes(article.title) ? 1 : 0;
  console.log(JSON.stringify({ id, score: 1 + forSteps + forTitle }));
}
