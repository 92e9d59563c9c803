import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

interface SlackMessage {
  blocks: { text?: { text: string } }[];
}

export interface Channel {
  url: string;
  alerts: string[];
  /** The text of the first alert that links to a rollout. */
  alertOn(rolloutId: string): Promise<string>;
  close(): void;
}

/** Stands in for a Slack channel, so that the demo prints what the server really sent. */
export async function openChannel(): Promise<Channel> {
  const bodies: string[] = [];
  const alerts: string[] = [];
  const arrivals = new EventEmitter();
  const server = createServer(async (request, response) => {
    const body = await text(request);
    bodies.push(body);
    alerts.push(
      (JSON.parse(body) as SlackMessage).blocks.flatMap((block) => block.text?.text ?? []).join("\n"),
    );
    response.end("ok");
    arrivals.emit("alert");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    alerts,
    async alertOn(rolloutId: string): Promise<string> {
      for (;;) {
        const alert = alerts[bodies.findIndex((body) => body.includes(rolloutId))];
        if (alert) return alert;
        await once(arrivals, "alert");
      }
    },
    close: () => server.close(),
  };
}
