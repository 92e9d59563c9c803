// A STAND-IN for the search service of a shared test environment, which the manifests borrow as their base.

import { once } from "node:events";
import { createServer } from "node:http";
import { findArticle } from "./articles.js";

const server = createServer((request, response) => {
  const question = new URL(request.url, "http://localhost").searchParams.get("q") ?? "";
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify({ article: findArticle(question) }));
});

/** Starts it on a free port, and returns its address. It keeps no process alive. @type {() => Promise<string>} */
export async function startSearch() {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}
