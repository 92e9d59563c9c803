import { expect, it } from "vitest";
import { rollbackData } from "../../../../src/core/report/ticket/rollback-data.ts";
import { ticketData } from "../../../../src/core/report/ticket/rollback-schema.ts";
import { wordRollbackTicket } from "../../../../src/core/report/ticket/rollback-ticket.ts";
import { findDefinitionChanges } from "../../../../src/integrations/kubernetes/workloads/changes.ts";
import { testAgent } from "../../../support/agent.ts";
import { testWindow } from "../../../support/window.ts";

const links = {
  rollout: "https://scoregate.example/#/rollouts/1",
  cohort: "https://scoregate.example/v1/rollouts/1/cohort",
};

/** The ticket of a rollout that the window aborts. */
function ticketFor(window, facts) {
  const agent = testAgent();
  agent.start("v2");
  agent.read(window.totals);
  const rollout = agent.rollout("v2");
  const known = {
    rollout,
    code: rollout.reason.code,
    reading: window.read(),
    clusters: [],
    changes: [],
    worst: [],
    links,
    shareErrorText: false,
  };
  return wordRollbackTicket(rollbackData({ ...known, ...facts }));
}

function withDrop(category) {
  const window = testWindow();
  for (let index = 0; index < 100; index++) {
    for (const arm of ["baseline", "canary"])
      window.score(arm, [{ judge: "own", score: 3 + (index % 2), category: "coding" }]);
    window.score("baseline", [{ judge: "own", score: 4, category }]);
    window.score("canary", [{ judge: "own", score: 1, category, issues: ["incorrect"] }]);
  }
  return window;
}

function withSurge() {
  const window = testWindow();
  for (let index = 0; index < 8; index++) window.reply("canary", { errors: ["c1"] });
  return window;
}

it("a drop's ticket names only what got worse, and its JSON block is its data", () => {
  const { title, body, data } = ticketFor(withDrop("refunds"));
  expect(title).toBe("support: v2 rolled back, scores dropped by 1.50");
  expect(data).toMatchObject({
    categories: [{ name: "refunds", drop: 3 }],
    issues: [{ name: "incorrect", canary: { share: 0.5 } }],
  });
  expect(body).toContain("| refunds | 3.00 | 4.00 (100 judged) | 1.00 (100 judged) |");
  expect(ticketData.parse(JSON.parse(/^```json\n(.*)\n```$/ms.exec(body)[1]))).toEqual(data);
});

it("a surge's ticket leads with the cluster, and has its message only if that may be shared", () => {
  const clusters = [{ id: "c1", template: "no order for <text>", firstSeenAt: 0 }];
  const { title, body, data } = ticketFor(withSurge(), { clusters });
  expect([title, data.errorClusters[0]]).toMatchObject([
    "support: v2 rolled back, Error surged",
    { id: "c1", isNew: true, surged: true },
  ]);
  expect(body).not.toContain("no order");
  expect(ticketFor(withSurge(), { clusters, shareErrorText: true }).body).toContain("no order");
});

it("a label can neither mention anyone, break the table nor end the JSON block", () => {
  const { body } = ticketFor(withDrop("@all | ```"));
  expect(body).not.toMatch(/@all/);
  expect(body.match(/```/g)).toHaveLength(2);
  expect(body).toContain("all \\| ");
});

it("a drop that is the same everywhere names no category, and no issue that differs by chance", () => {
  const window = testWindow();
  for (let index = 0; index < 600; index++) {
    const category = ["billing", "billing", "billing", "refunds", "other"][index % 5];
    const judged = (score, unsafe) => [
      { judge: "own", score, category, issues: index < unsafe ? ["unsafe"] : [] },
    ];
    window.score("baseline", judged(3 + (index % 2), 2));
    window.score("canary", judged(2.6 + (index % 2), 3));
  }
  const { body, data } = ticketFor(window);
  expect(data).toMatchObject({ isDropEven: true, categories: [], issues: [] });
  expect(body).toContain("The drop is even");
});

it("it names an image's two versions, and only the keys of everything else that changed", () => {
  const definition = (image, prompt) => ({
    template: {
      spec: { containers: [{ name: "agent", image, env: [{ name: "KEY", value: `secret-${prompt}` }] }] },
    },
    configMaps: { prompts: { data: { system: `secret-${prompt}`, greeting: "hello" } } },
  });
  const changes = findDefinitionChanges(definition("agent:1", "old"), definition("agent:2", "new"));
  const { body, data } = ticketFor(withDrop("refunds"), { changes });
  expect(data.changes).toEqual([
    { path: "image.agent", baseline: "agent:1", canary: "agent:2" },
    { path: "configMap.prompts.system" },
    { path: "container.agent.env" },
  ]);
  expect(body).toContain("- image.agent: agent:1 → agent:2");
  expect(body).not.toContain("secret");
});
