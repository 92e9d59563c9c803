import type { JobHandler } from "../engine/jobs/outcome.ts";
import type { BackgroundWork } from "../integrations/background-work.ts";
import type { ConfigCheck } from "../integrations/config-check.ts";
import type { ServerParts } from "../integrations/server-parts.ts";
import type { Store } from "../store/store.ts";
import type { JudgeConfig } from "./config.ts";
import { forgetStaleControls } from "./control-records.ts";
import { forgetStaleFaults } from "./health.ts";
import type { Panel } from "./panel.ts";
import { retryFaultyJudges } from "./recovery.ts";
import { loadRubrics } from "./rubrics.ts";

// The built-in panel. The providers' SDKs are large, so the files that use them are loaded only with a config.

export function judgeChecks(config: JudgeConfig | undefined): ConfigCheck[] {
  if (!config) return [];
  return config.panel.map((judge) => ({
    name: `judge:${judge.name}`,
    success: `told a good reply from a bad one with ${judge.model}`,
    async attempt(): Promise<void> {
      const { checkJudge } = await import("./check-judge.ts");
      await checkJudge(config, judge);
    },
  }));
}

export function judgeWork(config: JudgeConfig | undefined): BackgroundWork {
  const prepare = async (store: Store): Promise<void> => {
    await forgetStaleFaults(store, config);
    await forgetStaleControls(store, config);
  };
  if (!config) return { prepare };
  let panel: Panel | undefined;
  return {
    async load(): Promise<void> {
      loadRubrics(config.rubrics);
    },
    prepare,
    async jobHandlers(parts: ServerParts): Promise<JobHandler[]> {
      const { judgeHandler } = await import("./judge-job.ts");
      const { createPanel } = await import("./panel.ts");
      panel = createPanel(config, parts.clock.now);
      return [judgeHandler(config, panel, parts)];
    },
    lead: (parts) => (panel ? [retryFaultyJudges(panel, parts)] : []),
  };
}
