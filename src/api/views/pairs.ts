import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { ARMS, byArm } from "../../core/decide/split/split.ts";
import { areOfOneRequest } from "../../core/measure/evidence/pairs.ts";
import { listWorstPairs } from "../../store/pairs.ts";
import type { Db } from "../../store/schema.ts";
import { idsWithTranscripts } from "../../store/transcripts.ts";
import { viewInteraction } from "./records.ts";
import type { WorstPairsView } from "./schemas.ts";

const PAIRS_SHOWN = 10;
/** Some of those read may be of two different requests. */
const PAIRS_READ = 50;

export async function viewWorstPairs(db: Db, { id, agent }: Rollout): Promise<WorstPairsView> {
  const pairs = (await listWorstPairs(db, id, PAIRS_READ)).filter(areOfOneRequest).slice(0, PAIRS_SHOWN);
  const ids = pairs.flatMap((pair) => ARMS.map((arm) => pair[arm].id));
  const kept = await idsWithTranscripts(db, agent, ids);
  return {
    items: pairs.map((pair) =>
      byArm((arm) => ({ ...viewInteraction(pair[arm]), hasTranscript: kept.has(pair[arm].id) })),
    ),
  };
}
