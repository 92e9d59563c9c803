import { describe, expect, it } from "vitest";
import { QUICK, repliesOf, scoresOf } from "../support/api.ts";
import {
  heading,
  keepPicture,
  SIZES,
  seriousViolations,
  signIn,
  table,
  textsOutOfSight,
  useBrowser,
} from "../support/browser.ts";
import { fakeModel, orderTranscriptOf } from "../support/models.ts";
import { pairsOf, SHADOW_FIRST } from "../support/pairs.ts";
import { testServer } from "../support/server.ts";

const open = useBrowser();
const tokens = ["operator", "viewer"].map((role) => ({ name: role, role, token: role }));

async function stoppedInShadow() {
  const server = await testServer({ tokens, judge: { panel: [(await fakeModel("openai")).config] } });
  const policy = { ...SHADOW_FIRST, gate: { minInteractions: 20, minSubjects: 10 } };
  const rollout = await server.start("v2", { policy });
  const halves = (order) => [
    { transcript: orderTranscriptOf(order) },
    { transcript: orderTranscriptOf(order, "poor <img src=x onerror=alert(1)>") },
  ];
  await server.interactions([...pairsOf(20, halves).flat(), pairsOf(1)[0][0]]);
  await server.until(rollout, { phase: "aborted" });
  return { server, url: `${server.url}/#/rollouts/${rollout.id}` };
}

describe.each(Object.entries(SIZES))("on a %s", (look, size) => {
  it("an operator sees a stopped shadow step's worst pairs side by side", async () => {
    const { server, url } = await stoppedInShadow();
    const page = await open(url, size);
    await signIn(page, "operator");
    await heading(page, "v2 was stopped in shadow because its answers scored worse");
    await page
      .getByText("20 whole, 20 of them judged. Left out: 1 pair without the canary's half.")
      .waitFor();
    const pair = page.locator("details", { hasText: "Baseline 3.00, canary 1.00" }).first();
    await pair.waitFor();
    const reads = async () => (await server.get("/v1/audit?action=read-transcript")).items.length;
    expect(await reads()).toBe(0);
    await pair.locator("summary").click();
    await pair.getByText("reply=good").waitFor();
    await pair.getByText("reply=poor <img").waitFor();
    await keepPicture(page, `shadow-${look}`);
    expect([await reads(), await textsOutOfSight(page), await seriousViolations(page)]).toEqual([2, [], []]);
  });
});

it("a viewer sees the pairs' scores, and none of their words", async () => {
  const page = await open((await stoppedInShadow()).url);
  await signIn(page, "viewer");
  await page.getByText("Baseline 3.00, canary 1.00").first().click();
  await page.getByText("Transcripts are for operators only.").first().waitFor();
  expect(await page.getByText("ships today").count()).toBe(0);
});

it("those who go first are shown apart", async () => {
  const server = await testServer();
  const rollout = await server.start("v2", { policy: { ...QUICK, audience: { first: { staff: true } } } });
  const broken = { audience: "first", failed: true, errors: [{ type: "ToolError", message: "down" }] };
  await server.interactions(repliesOf("v2", 3, () => broken));
  await server.scores(scoresOf("v2", [2, 3], 10, { audience: "first" }));
  const page = await open(`${server.url}/#/rollouts/${rollout.id}`);
  await page
    .getByText("13 replies from the canary, of which 3 failed. The 10 judged average 2.50.")
    .waitFor();
  await table(page, "Errors of those who go first").getByText("ToolError").waitFor();
  await keepPicture(page, "first");
});
