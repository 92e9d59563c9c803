import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import open from "open";
import type { RolloutDetail } from "../../api/views/schemas.ts";
import { shippedPolicy } from "../../core/decide/policy/shipped.ts";
import { agentPath, connect } from "../../local/remote.ts";
import { configSchema } from "../../server/config.ts";
import { startServer } from "../../server/server.ts";
import { ACTS, BASELINE, DEMO_AGENT } from "../demo/acts.ts";
import { runAgent } from "../demo/agent.ts";
import { openChannel } from "../demo/channel.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { isInteractive, paint } from "../output.ts";
import { interrupted } from "../signals.ts";
import { followRollout } from "../watch-rollout.ts";

/** Where links point when the server will not outlast the command. */
const EXAMPLE_URL = "https://scoregate.example.com";

export async function demo({ json }: { json?: boolean }): Promise<ExitCode> {
  const say = (...lines: string[]): void => {
    if (!json) console.log(lines.join("\n"));
  };
  const folder = mkdtempSync(join(tmpdir(), "scoregate-demo-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  void interrupted().then(() => process.exit(EXIT.done));

  const staysUp = isInteractive() && !json;
  const publicUrl = staysUp ? undefined : EXAMPLE_URL;
  const channel = await openChannel();
  const chat = [{ kind: "slack", url: channel.url }];
  const server = await startServer(
    configSchema.parse({ port: 0, database: join(folder, "demo.db"), logLevel: "silent", chat, publicUrl }),
  );
  const remote = connect(server);
  const agent = runAgent(server.url);
  say(
    paint("bold", "Scoregate demo"),
    "The server, the client and the gate are real. The traffic and its scores are simulated.",
    "The policy is `try`, which needs 20 judged interactions an arm instead of 200, and does not wait.",
  );

  say(
    staysUp
      ? `The dashboard is at ${server.url}`
      : "The links below are examples. Run this in a terminal, and the dashboard stays up to look at.",
  );
  if (staysUp) await open(server.url).catch(() => {});

  const rollouts: RolloutDetail[] = [];
  for (const [index, { story, canary, source, policy }] of ACTS.entries()) {
    say("", paint("bold", `${index + 1}. ${story}`));
    const request = { canary, baseline: BASELINE, policy: { ...shippedPolicy("try"), ...policy }, source };
    const { answer } = await remote.post<RolloutDetail>(`${agentPath(DEMO_AGENT)}/rollouts`, request);
    const rollout = await followRollout(remote, answer, { quiet: json });
    rollouts.push(rollout);
    say("", paint("cyan", "Slack alert"), indent(await channel.alertOn(rollout.id)));
    if (!rollout.ticket) continue;
    const prose = rollout.ticket.body.replace(
      /\n## Data\n.*/s,
      "\n(The ticket ends with the same facts as JSON, for a triage agent.)",
    );
    say("", paint("cyan", `Linear ticket: ${rollout.ticket.title}`), indent(prose));
  }
  await agent.stop();

  if (json) console.log(JSON.stringify({ simulated: true, rollouts, alerts: channel.alerts }, null, 2));
  say("", `Done: ${rollouts.map(({ canary, phase }) => `${canary.id} ${phase}`).join(", ")}.`);
  if (staysUp) {
    say(`The dashboard stays at ${server.url} until Ctrl-C.`);
    return EXIT.done;
  }
  await server.stop();
  channel.close();
  return EXIT.done;
}

function indent(text: string): string {
  return text.replace(/^(?=.)/gm, "  ");
}
