import {
  addOutcome,
  type ControlOutcome,
  isClearlyLower,
  isInRound,
} from "../core/measure/judging/control-rounds.ts";
import type { JudgeVerdict, PanelResult } from "../core/measure/judging/evaluation.ts";
import { makeControl } from "../core/measure/judging/make-control.ts";
import type { Message } from "../core/measure/transcript/message.ts";
import type { Clock } from "../core/time/clock.ts";
import type { Store } from "../store/store.ts";
import { idsWithTranscripts, transcriptsAround } from "../store/transcripts.ts";
import { addUsage } from "../store/usage.ts";
import type { JudgeConfig } from "./config.ts";
import {
  blankRecords,
  isHoldStale,
  type JudgeRecord,
  readRecords,
  updateRecords,
} from "./control-records.ts";
import type { Panel } from "./panel.ts";
import type { IsKept } from "./patient-ask.ts";

/** A transcript, and the twenty among which its control's reply is sought. */
const TRANSCRIPTS_READ = 21;

interface JudgedTranscript {
  agent: string;
  id: string;
  result: PanelResult;
}

interface Control {
  messages: Message[];
  isKept: IsKept;
}

/** Gives a control, made from this transcript, to each of its judges that is in a round. */
export type GiveControl = (judged: JudgedTranscript, stop: AbortSignal) => Promise<void>;

export function createControlGiver(
  config: JudgeConfig,
  panel: Panel,
  { store, clock }: { store: Store; clock: Clock },
): GiveControl {
  const blanks = blankRecords(config);

  /** Nothing can be graded lower than a poor reply, so that makes no control. */
  const verdictsToTest = ({ verdicts }: PanelResult, records: JudgeRecord[]): JudgeVerdict[] => {
    const due = records.filter(({ controls }) => isInRound(controls, clock.now())).map(({ name }) => name);
    return verdicts.filter(({ judge, quality }) => due.includes(judge) && quality !== "poor");
  };

  /** Both halves are read afresh, so that nothing erased or expired is sent again. */
  const readControl = async ({ agent, id }: JudgedTranscript): Promise<Control | null> => {
    const around = await store.read((db) =>
      transcriptsAround(db, { agent, id }, TRANSCRIPTS_READ, clock.now()),
    );
    const real = around.find((transcript) => transcript.id === id);
    const others = around.filter((transcript) => transcript !== real).map(({ messages }) => messages);
    const messages = real && makeControl(real.messages, others);
    if (!messages) return null;
    const ids = around.map((transcript) => transcript.id);
    const isKept = async (): Promise<boolean> =>
      (await store.read((db) => idsWithTranscripts(db, agent, ids))).size === ids.length;
    return { messages, isKept };
  };

  const askJudges = async (
    { messages, isKept }: Control,
    { category, verdicts }: Pick<PanelResult, "category" | "verdicts">,
    stop: AbortSignal,
  ): Promise<Map<string, ControlOutcome>> => {
    const outcomes = new Map<string, ControlOutcome>();
    await Promise.all(
      panel.clients.map(async (client) => {
        const real = verdicts.find(({ judge }) => judge === client.judge.name);
        if (!real) return;
        const answer = await panel.gradeBy(client, messages, category, stop, isKept);
        await store.write((db) => addUsage(db, { judge: real.judge, tokens: answer.tokens }, clock.now()));
        if (answer.kind === "answered")
          outcomes.set(real.judge, isClearlyLower(answer.value.quality, real.quality) ? "caught" : "missed");
        else if (!stop.aborted && (await isKept())) outcomes.set(real.judge, "unanswered");
      }),
    );
    return outcomes;
  };

  return async (judged, stop) => {
    const records = await store.read((db) => readRecords(db, blanks));
    if (await store.read((db) => isHoldStale(db, records))) await updateRecords(store, blanks);
    const verdicts = verdictsToTest(judged.result, records);
    const control = verdicts.length > 0 ? await readControl(judged) : null;
    if (!control) return;
    const outcomes = await askJudges(control, { category: judged.result.category, verdicts }, stop);
    await updateRecords(store, blanks, ({ name, controls }) => {
      const outcome = outcomes.get(name);
      return outcome ? addOutcome(controls, outcome, clock.now()) : controls;
    });
  };
}
