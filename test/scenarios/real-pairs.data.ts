import { describe, expect, it } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { shippedPolicy } from "../../src/core/decide/policy/shipped.ts";
import { python } from "../client/python.ts";
import { serveProcess } from "../support/cli.ts";
import { JUDGE_SCORES, lacksData, realReplies } from "../support/data.ts";
import { freshDatabase } from "../support/database.ts";
import { scratchFile } from "../support/files.ts";

const BASELINE = "claude-3-5-sonnet-20240620";

/** Each asks every request once, from 100 users, and returns the models that answered them. */
const AGENTS = {
  async TypeScript(url, replies) {
    const gate = createClient({ url, agent: "support", fallback: { id: "v0" } });
    await gate.ready();
    const served = new Set();
    for (const [index, item] of Object.keys(replies[BASELINE]).entries()) {
      const handler = ({ id, variant, isSampled }) => {
        const { category, scores } = replies[variant][item];
        if (isSampled) for (const score of scores) gate.score({ interactionId: id, category, ...score });
        return variant;
      };
      served.add(await gate.run({ subject: `user-${index % 100}` }, handler, { shadow: true }));
      if (index % 4 === 3) await gate.flush();
    }
    expect(await gate.close()).toBe(true);
    return [...served];
  },
  Python(url, replies) {
    const script = `
replies = json.load(open(${JSON.stringify(scratchFile("replies.json", JSON.stringify(replies)))}))
gate.ready()
served = set()
for index, item in enumerate(replies["${BASELINE}"]):
    def handler(call, item=item):
        reply = replies[call.variant][item]
        for score in reply["scores"] if call.is_sampled else []:
            gate.score(call.id, category=reply["category"], **score)
        return call.variant
    served.add(gate.run(f"user-{index % 100}", [], handler, shadow=True))
    if index % 4 == 3: gate.flush()
assert gate.close() and not errors
print(json.dumps(list(served)))`;
    return python(script, url).output();
  },
};

describe.skipIf(lacksData(JUDGE_SCORES)).each(Object.entries(AGENTS))("real pairs, in %s", (_, runAgent) => {
  async function shadow(canary) {
    const server = await serveProcess({ database: await freshDatabase() });
    const byItem = (model) => Object.fromEntries(realReplies(model).map((reply) => [reply.item, reply]));
    const shipped = shippedPolicy("small-team");
    const policy = { ...shipped, step: { ...shipped.step, minDuration: "0s" } };
    const rollout = await server.start(canary, { baseline: { id: BASELINE }, policy });
    const served = await runAgent(server.url, { [BASELINE]: byItem(BASELINE), [canary]: byItem(canary) });
    return { server, rollout, served };
  }

  it.each(["gpt-4o-mini", "claude-3-haiku-20240307"])(
    "stop %s with no reply of its served",
    async (canary) => {
      const { server, rollout, served } = await shadow(canary);
      const { reason, ticket } = await server.until(rollout, { phase: "aborted", hadTraffic: false });
      console.log(reason.message);
      expect([reason.code, served]).toEqual(["score-drop", [BASELINE]]);
      expect(ticket.body).toContain("No user met the change.");
    },
  );

  it("let gpt-4o-2024-11-20 go on", async () => {
    const { server, rollout } = await shadow("gpt-4o-2024-11-20");
    await server.until(rollout, { phase: "testing", step: 2, weight: 50 });
    console.log((await server.decisions(rollout)).find(({ kind }) => kind === "advanced").reason.message);
  });
});
