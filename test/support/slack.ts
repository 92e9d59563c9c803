import { localServer } from "./http.ts";

function breaksSlackLimits({ text, blocks = [] }) {
  const badSection = ({ type, text }) =>
    type === "section" && !(text.text.length >= 1 && text.text.length <= 3000);
  const badContext = ({ type, elements }) =>
    type === "context" && !(elements.length >= 1 && elements.length <= 10);
  return (
    !text || text.length > 4000 || blocks.length > 50 || blocks.some(badSection) || blocks.some(badContext)
  );
}

/**
 * Stands in for an incoming webhook. Answers in `script` are given first, in order. One that is a
 * function is passed the way to accept the message.
 */
export async function fakeSlack() {
  const slack = { messages: [], script: [], requests: 0 };
  const { url } = await localServer((request, body) => {
    slack.requests++;
    const accept = () => {
      if (request.url !== "/services/T0/B0/hook-secret") return { status: 404, body: "no_service" };
      const message = JSON.parse(body);
      if (breaksSlackLimits(message)) return { status: 400, body: "invalid_payload" };
      slack.messages.push(message);
      return { body: "ok" };
    };
    const answer = slack.script.shift() ?? accept;
    return typeof answer === "function" ? answer(accept) : answer;
  });
  return Object.assign(slack, {
    config: { kind: "slack", url: `${url}/services/T0/B0/hook-secret` },
    texts: () => slack.messages.map(({ text }) => text),
  });
}

/** Stands in for `chat.postMessage`, which answers 200 to its refusals too. */
export async function fakeSlackBot() {
  const messages = [];
  const { url } = await localServer(({ url: path, headers }, body) => {
    const message = { ...JSON.parse(body), ts: `1700000000.00010${messages.length}` };
    const refusal = [
      [path !== "/api/chat.postMessage", "unknown_method"],
      [headers.authorization !== "Bearer xoxb-test", "invalid_auth"],
      [message.channel !== "C123", "channel_not_found"],
      [breaksSlackLimits(message), "invalid_blocks"],
      [message.thread_ts && !messages.some(({ ts }) => ts === message.thread_ts), "thread_not_found"],
    ].find(([isBroken]) => isBroken);
    if (refusal) return { body: { ok: false, error: refusal[1] } };
    messages.push(message);
    return { body: { ok: true, ts: message.ts } };
  });
  return {
    messages,
    config: { kind: "slack-bot", token: "xoxb-test", channel: "C123", apiUrl: `${url}/api` },
  };
}
