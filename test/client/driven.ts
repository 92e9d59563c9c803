import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { localServer } from "../support/http.ts";
import { python } from "./python.ts";

const COMMANDS = `
for line in sys.stdin:
    print(json.dumps(eval(line)))`;

/** Each opens a real client, which a test then drives step by step. Every call resolves with the client's answer. */
export const DRIVEN_CLIENTS = Object.entries({
  TypeScript(url) {
    const errors = [];
    const onError = ({ message }) => errors.push(message);
    const client = createClient({ url, agent: "support", fallback: { id: "v0" }, onError });
    onTestFinished(() => client.close(0));
    return {
      ready: () => client.ready(),
      assign: async (subjects) => subjects.map((subject) => client.assign(subject).arm),
      report: async (replies) => replies.map(client.report),
      score: async (ids) => ids.map((interactionId) => client.score({ interactionId, score: 3 })),
      flush: (seconds = 20) => client.flush(seconds * 1000),
      close: () => client.close(),
      errors: async () => errors,
    };
  },
  Python(url) {
    const { child } = python(COMMANDS, url);
    const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const run = async (expression) => {
      child.stdin.write(`${expression}\n`);
      return JSON.parse((await answers.next()).value);
    };
    const forEach = (expression, items) => run(`[${expression} for one in ${JSON.stringify(items)}]`);
    return {
      ready: () => run("gate.ready()"),
      assign: (subjects) => forEach("gate.assign(one).arm", subjects),
      report: (replies) => forEach("gate.report(**one)", replies),
      score: (ids) => forEach("gate.score(one, 3)", ids),
      flush: (seconds = 20) => run(`gate.flush(${seconds})`),
      close: () => run("gate.close()"),
      errors: () => run("errors"),
    };
  },
});

/** Passes requests on to the server, except those for which `interfere` has an answer. It lists the POSTs. */
export async function proxyTo(server, interfere) {
  const posts = [];
  const { url } = await localServer(async ({ method, url: path }, body) => {
    const route = path.split("/").at(-1);
    if (method === "POST") {
      posts.push({ route, body });
      const answer = await interfere({ route, body });
      if (answer) return answer;
    }
    const answer = await server.call(method, path.replace(/\?.*/, ""), body || undefined);
    return { status: answer.status, body: answer.body };
  });
  return { url, postsTo: (route) => posts.filter((post) => post.route === route) };
}
