import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * A local server for one test. `handle` gets the request and its body, and returns
 * `{ status, headers, body }`, or "drop" to close the connection, or a promise of either.
 */
export async function localServer(handle) {
  const server = createServer(async (request, response) => {
    const answer = await handle(request, await text(request));
    if (answer === "drop") return request.socket.destroy();
    const { status = 200, headers, body = "" } = answer;
    const isText = typeof body === "string";
    response.writeHead(status, { "content-type": isText ? "text/plain" : "application/json", ...headers });
    response.end(isText ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}
