import { expect, it, onTestFinished } from "vitest";
import { POD } from "../../src/integrations/kubernetes/kinds.ts";
import { scoresOf } from "../support/api.ts";
import { fakeLinear } from "../support/linear.ts";
import { freePort } from "../support/port.ts";
import { startPostgres } from "../support/postgres.ts";
import { fakeSlack } from "../support/slack.ts";
import { containerStatus } from "./ready-pods.ts";
import { gatedWorkload, serveRealScores } from "./setup.ts";

const GOOD_MODEL = "claude-3-5-sonnet-20240620";
const LADDERS = { argo: [10, 5, 20, 50, 95], flagger: [10, 20, 50, 95] };

/** What holds under either controller. */
export function sharedScenarios(cluster) {
  const ladder = LADDERS[cluster.driver];

  it("the chart gives Scoregate no right that this controller does not need", async () => {
    const account = "system:serviceaccount:scoregate:scoregate";
    const rights = await cluster.kubectl(["auth", "can-i", "--list", "--as", account]);
    const other = cluster.driver === "argo" ? "flagger" : "argoproj";
    expect(rights).toMatch(
      cluster.driver === "argo" ? /rollouts.argoproj.io\/status/ : /canaries.flagger.app/,
    );
    expect(rights).not.toMatch(new RegExp(`${other}|scoregate.dev|gateway|secrets|delete|update`));
  });

  it("real scores promote an equal variant, and roll a worse one back with its ticket and alert", async () => {
    const [slack, linear] = [await fakeSlack(), await fakeLinear()];
    const team = await gatedWorkload(cluster, { chat: [slack.config], linear: linear.config });
    const { api } = team;
    await team.start();

    const equal = await team.rollOut(() => team.setImage("agent:2"));
    expect(equal.policy.steps).toEqual(ladder.with(-1, 100));
    for (const weight of ladder) {
      await team.untilAt(equal, weight);
      await serveRealScores(team, equal, { baseline: GOOD_MODEL, canary: GOOD_MODEL });
    }
    expect(await team.command("wait")).toMatchObject({ code: 0 });
    expect(await api.kinds(equal)).toEqual([
      "started",
      ...ladder.flatMap(() => ["applied", "advanced"]),
      "promoted",
    ]);
    expect((await api.get(`/v1/rollouts/${equal.id}/changes`)).changes).toMatchObject([
      { path: "image.agent", values: { baseline: "registry.example.com/support:41", canary: "agent:2" } },
    ]);
    await expect
      .poll(async () => (await team.resource()).status)
      .toSatisfy(({ stableRS, phase }) => stableRS === equal.canary.id || phase === "Succeeded");
    expect(await team.command("revert")).toMatchObject({
      stderr: expect.stringContaining("To go back, restore"),
    });

    const worse = await team.rollOut(() => team.setImage("agent:3"));
    expect(worse.baseline.id).toBe(equal.canary.id);
    await team.untilAt(worse, 10);
    await serveRealScores(team, worse, { baseline: GOOD_MODEL, canary: "claude-3-haiku-20240307" });
    await api.until(worse, { phase: "aborted", reason: { code: "score-drop" }, warning: null });
    expect(await team.route()).toBe(0);
    expect(await team.command("wait")).toMatchObject({ code: 1 });
    await expect.poll(() => JSON.stringify(linear.issues)).toContain("agent:3");
    await expect
      .poll(() => JSON.stringify(slack.messages))
      .toContain(`${worse.canary.id} rolled back at 10%`);
    await expect.poll(async () => (await team.events()).map(({ reason }) => reason)).toContain("Aborted");
  });

  it("nothing climbs while Scoregate is down, and a restart of either side loses no evidence", async () => {
    const team = await gatedWorkload(cluster);
    const { api } = team;
    const server = await team.start();
    const rollout = await team.rollOut(() => team.setImage("agent:2"));
    await api.scores(scoresOf(rollout.canary.id, [3, 4], 30));
    const { window } = await team.untilAt(rollout, 10);
    server.child.kill("SIGKILL");
    await server.done;
    await team.letControllerAct();
    expect(await team.route()).toBe(10);

    const again = await team.start();
    expect(await api.rollout(rollout)).toMatchObject({ phase: "testing", step: 1, window });
    // The step passes while the controller is down, and both come back with that verdict still to be carried out.
    await cluster.stopController();
    await api.sendGood(rollout);
    await api.until(rollout, { phase: "starting", step: 2 });
    again.child.kill("SIGKILL");
    await again.done;
    await cluster.startController();
    await team.start();
    await team.untilAt(rollout, ladder[1]);
    await team.letControllerAct();
    expect([await team.route(), await api.kinds(rollout)]).toEqual([
      ladder[1],
      ["started", "applied", "advanced", "applied"],
    ]);
  });

  it("a freeze holds a step that has passed, and keeps a new template from its first", async () => {
    const team = await gatedWorkload(cluster);
    const { api } = team;
    await team.start();
    const first = await team.rollOut(() => team.setImage("agent:2"));
    await api.post("/v1/freeze", { note: "A sale" });
    await api.sendGood(first);
    await team.letControllerAct();
    await team.untilAt(first, 10, "paused");
    await api.post("/v1/unfreeze", {});
    await team.untilAt(first, ladder[1]);

    await api.post(`${api.base}/freeze`, { note: "Another" });
    const second = await team.rollOut(() => team.setImage("agent:3"), { phase: "paused" });
    await team.letControllerAct();
    await team.untilAt(second, 0, "paused");
    expect(await api.rollout(first)).toMatchObject({ phase: "superseded", ticket: null, warning: null });
    await api.post(`${api.base}/unfreeze`, {});
    await team.untilAt(second, 10);

    await team.kubectl("delete", cluster.driver === "argo" ? "rollout" : "canary", "support");
    await api.until(second, {
      phase: "aborted",
      reason: { message: expect.stringContaining("was deleted") },
    });
  });

  it("says that users are back only once they are", async () => {
    const slack = await fakeSlack();
    const team = await gatedWorkload(cluster, { chat: [slack.config] });
    await team.start();
    const rollout = await team.rollOut(() => team.setImage("agent:2"));
    await cluster.stopController();
    await team.api.fail(rollout);
    await expect.poll(() => JSON.stringify(slack.messages)).toContain("may still be getting traffic");
    expect([await team.route(), (await team.api.rollout(rollout)).warning]).toEqual([10, expect.any(String)]);
    await cluster.startController();
    await team.api.until(rollout, { warning: null });
    expect(await team.route()).toBe(0);
  });

  it("a lost leader repeats no step, and the next one counts the canary's crashes", async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    const team = await gatedWorkload(cluster, { database: postgres.url });
    const { api } = team;
    const leader = await team.serve(await freePort());
    await expect.poll(() => leader.get("/metrics")).toMatch(/^scoregate_leader 1/m);
    await team.start();
    const rollout = await team.rollOut(() => team.setImage("agent:2"));
    leader.child.kill("SIGSTOP");
    await api.sendGood(rollout);
    await team.untilAt(rollout, ladder[1]);
    leader.child.kill("SIGCONT");
    await team.letControllerAct();
    expect([await team.route(), await api.kinds(rollout)]).toEqual([
      ladder[1],
      ["started", "applied", "advanced", "applied"],
    ]);

    const [{ metadata }] = await team.pods(rollout, "canary");
    const status = { containerStatuses: [containerStatus(20)] };
    await cluster.api.merge(
      POD,
      { metadata: { namespace: team.namespace, name: metadata.name }, status },
      "/status",
    );
    await api.sendGood(rollout);
    await api.until(rollout, { phase: "aborted", reason: { code: "crashes" }, warning: null });
  });
}

/** Applies each fault in turn, and expects an Event and a status that name it. */
export async function expectProblems(team, faults) {
  for (const [reason, words, patch] of faults) {
    await team.patch(patch);
    const message = expect.stringContaining(words);
    await expect
      .poll(team.events)
      .toContainEqual(expect.objectContaining({ type: "Warning", reason, message }));
    await expect.poll(async () => (await team.agentView()).problem).toEqual(message);
    const { stdout, stderr } = await team.command("status");
    expect(stdout + stderr).toEqual(message);
  }
}
