// An agent that runs in a pod of Scoregate's own image, with the client that the image holds.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createClient } from "/app/dist/client/index.js";

const { SCOREGATE_AGENT, SCOREGATE_VARIANT: variant, SCOREGATE_TOKEN, NAME } = process.env;
const [lowestScore, crashesAt] = [Number(process.env.LOWEST_SCORE ?? 3), Number(process.env.CRASHES_AT)];
if (crashesAt === 0) process.exit(3);

const gate = createClient({
  url: "http://scoregate.scoregate:7420",
  token: SCOREGATE_TOKEN,
  agent: SCOREGATE_AGENT,
  fallback: { id: variant },
});
let requests = 0;

createServer((request, response) => {
  if (request.url === "/ready") return response.end();
  if (request.url === "/fill-memory") for (const kept = []; ; ) kept.push(Buffer.alloc(2 ** 24, 1));
  if (++requests === crashesAt) process.exit(1);
  const id = randomUUID();
  gate.report({ id, variant, subject: request.headers["x-user"] ?? id });
  if (request.url === "/judged")
    gate.score({ interactionId: id, score: lowestScore + (requests % 10) / 100 });
  response.end(JSON.stringify({ image: NAME, variant }));
}).listen(8080);
