import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { answer } from "./agent.js";
import { openMatchLog } from "./match-log.js";

/** @typedef {{ type: string, body: string }} Reply */

const matchLog = await openMatchLog(process.env.DATABASE_URL);
let replies = 0;

/** @type {(value: unknown) => Reply} */
const asJson = (value) => ({ type: "application/json", body: JSON.stringify(value) });

/** @type {(name: string, type: string) => Promise<Reply>} */
const asFile = async (name, type) => ({
  type,
  body: await readFile(new URL(`public/${name}`, import.meta.url), "utf8"),
});

/** @type {(messages: { role: string, content: string }[]) => ReturnType<typeof answer>} */
async function replyTo(messages) {
  const startedAt = Date.now();
  const { content, article } = await answer(messages);
  await matchLog.add({ article, latencyMs: Date.now() - startedAt });
  replies++;
  console.log(`answered from ${article ?? "no article"}`);
  return { content, article };
}

/** @type {Record<string, (request: import("node:http").IncomingMessage, url: URL) => Reply | Promise<Reply>>} */
const routes = {
  "GET /ready": () => asJson({ ready: true }),
  "GET /": () => asFile("index.html", "text/html"),
  "GET /page.js": () => asFile("page.js", "text/javascript"),
  "GET /metrics": () => ({ type: "text/plain", body: `support_replies_total ${replies}\n` }),
  "GET /matches": async (_request, { searchParams }) =>
    asJson({ items: await matchLog.list(Number(searchParams.get("limit") ?? 20)) }),
  "POST /chat": async (request) => asJson(await replyTo((await json(request)).messages)),
  "POST /stream": async (request) => {
    const { content } = await replyTo((await json(request)).conversation);
    const events = content.split(/(?<= )/).map((word) => `data: ${JSON.stringify({ word })}\n\n`);
    return { type: "text/event-stream", body: events.join("") };
  },
};

createServer(async (request, response) => {
  const url = new URL(request.url, "http://localhost");
  const route = routes[`${request.method} ${url.pathname}`];
  if (!route) return response.writeHead(404).end();
  try {
    const { type, body } = await route(request, url);
    response.writeHead(200, { "content-type": type }).end(body);
  } catch (error) {
    console.error(error);
    response.writeHead(500).end();
  }
}).listen(process.env.PORT, "127.0.0.1", () => console.log(`listening on ${process.env.PORT}`));
