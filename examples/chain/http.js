import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Serves handlers by their paths. Each gets the request's JSON, and a way to call the next service. */
export function serve(handlers) {
  // Longer than a Gateway keeps an idle connection, or it may send a request on one that is just being closed.
  createServer({ keepAliveTimeout: 3_700_000 }, async (request, response) => {
    const handle = handlers[request.url];
    if (!handle) return response.writeHead(404).end();
    try {
      const body = request.method === "POST" ? await json(request) : null;
      const answer = await handle(body, (url, sent) => post(url, sent, request.headers.baggage));
      const isText = typeof answer === "string";
      response.setHeader("content-type", isText ? "text/html" : "application/json");
      response.end(isText ? answer : JSON.stringify(answer));
    } catch (error) {
      console.error(error);
      response.writeHead(500).end();
    }
  }).listen(8080);
  process.on("SIGTERM", () => process.exit());
}

/** It passes `baggage` on, as OpenTelemetry's instrumentation would. That is all that a testbox asks of the base. */
async function post(url, body, baggage) {
  const headers = { "content-type": "application/json", ...(baggage && { baggage }) };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.json();
}
