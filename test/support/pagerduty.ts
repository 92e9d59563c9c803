import { z } from "zod";
import { localServer } from "./http.ts";

const event = z.discriminatedUnion("event_action", [
  z.object({
    event_action: z.literal("trigger"),
    payload: z.object({
      summary: z.string().min(1).max(1024),
      source: z.string().min(1),
      severity: z.enum(["critical", "error", "warning", "info"]),
    }),
    links: z.array(z.object({ href: z.url() })).optional(),
  }),
  z.object({ event_action: z.literal("resolve"), dedup_key: z.string() }),
]);

/** Stands in for the Events API v2, by PagerDuty's docs. `alerts` are all that woke someone. */
export async function fakePagerDuty() {
  const pagerDuty = { alerts: [], isDown: false, events: 0 };
  const { url } = await localServer((request, text) => {
    if (pagerDuty.isDown) return { status: 503 };
    const body = JSON.parse(text);
    const { routing_key: routingKey, dedup_key: key, event_action: action, payload, links } = body;
    const isValid = event.safeParse(body).success && routingKey?.length === 32 && key.length <= 255;
    if (request.url !== "/v2/enqueue" || !isValid) return { status: 400, body: { status: "invalid event" } };
    pagerDuty.events++;
    const open = pagerDuty.alerts.find(
      (one) => one.isOpen && one.key === key && one.routingKey === routingKey,
    );
    if (action === "resolve" && open) open.isOpen = false;
    if (action === "trigger" && !open)
      pagerDuty.alerts.push({ ...payload, links, key, routingKey, isOpen: true });
    return { status: 202, body: { status: "success", dedup_key: key } };
  });
  return Object.assign(pagerDuty, {
    config: { kind: "pagerduty", routingKey: "a".repeat(32), url: `${url}/v2/enqueue` },
    open: () =>
      pagerDuty.alerts
        .filter(({ isOpen }) => isOpen)
        .map((one) => `${one.source} ${one.class} ${one.severity}`),
  });
}
