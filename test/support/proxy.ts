import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { listen } from "./http.ts";

/** Passes every request on. While `cuts(request)` says so, it breaks the answer off halfway. */
export async function cuttingProxy(targetUrl) {
  const proxy = { cuts: () => false };
  const server = createServer((incoming, response) => {
    const { method, headers, url } = incoming;
    const forwarded = request(targetUrl + url, { method, headers }, async (answer) => {
      const body = await buffer(answer);
      response.writeHead(answer.statusCode, answer.headers);
      if (!proxy.cuts(incoming)) return response.end(body);
      response.write(body.subarray(0, body.length / 2), () => response.destroy());
    });
    forwarded.on("error", () => response.destroy());
    incoming.pipe(forwarded);
  });
  return Object.assign(proxy, { url: `http://127.0.0.1:${await listen(server)}` });
}
