import { type ReactElement, useState } from "react";
import type { TranscriptView } from "../../api/views/judges.ts";
import type { WorstPairsView } from "../../api/views/schemas.ts";
import { score } from "../format.ts";
import { readable } from "../judges/readable.ts";
import { pathOf } from "../judges/transcript.tsx";
import { Badge, Card, Empty, Loaded, Time } from "../parts/layout.tsx";
import { InteractionLink } from "../parts/links.tsx";
import { SLOW_REFRESH_MS, useLive, useOnce } from "../server.ts";
import { useOperates } from "../session.ts";

type Pair = WorstPairsView["items"][number];
type Half = Pair["canary"];

export function WorstPairs({ id, agent }: { id: string; agent: string }): ReactElement {
  const live = useLive<WorstPairsView>(`/rollouts/${id}/pairs`, SLOW_REFRESH_MS);
  return (
    <Card
      title="The worst pairs"
      aside={<span className="muted">One request, answered by both variants</span>}
    >
      <Loaded live={live}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>The canary has done worse in none. Pairs show here until they expire.</Empty>
          ) : (
            items.map((pair) => <SideBySide key={pair.canary.id} agent={agent} pair={pair} />)
          )
        }
      </Loaded>
    </Card>
  );
}

function resultOf({ failed, score: value }: Half): string {
  return failed ? "failed" : score(value);
}

/** Reading a transcript goes in the audit log, so none is fetched before its pair is opened. */
function SideBySide({ agent, pair: { baseline, canary } }: { agent: string; pair: Pair }): ReactElement {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details className="halves" onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        Baseline {resultOf(baseline)}, canary <span className="worse">{resultOf(canary)}</span>{" "}
        <span className="muted">
          ·{" "}
          {[canary.category, ...canary.issues, ...canary.errors.map(({ type }) => type)]
            .filter(Boolean)
            .map((label) => `${label} · `)}
          <Time at={canary.at} />
        </span>
      </summary>
      {isOpen && (
        <div className="pair">
          <Side title="Baseline" agent={agent} half={baseline} />
          <Side title="Canary" agent={agent} half={canary} />
        </div>
      )}
    </details>
  );
}

function Side({ title, agent, half }: { title: string; agent: string; half: Half }): ReactElement {
  const isOperator = useOperates()(agent);
  const whyNoWords = isOperator ? "No transcript is kept." : "Transcripts are for operators only.";
  return (
    <div>
      <h3>
        {title}: {resultOf(half)} {half.shadow && <Badge tone="plain">Unseen</Badge>}
      </h3>
      {half.errors.map(({ cluster, type, message }) => (
        <pre key={cluster + message}>{`${type}: ${message}`}</pre>
      ))}
      {isOperator && half.hasTranscript && <Words agent={agent} id={half.id} />}
      {!half.failed && !(isOperator && half.hasTranscript) && <p className="muted">{whyNoWords}</p>}
      <p>
        <InteractionLink agent={agent} id={half.id} />
      </p>
    </div>
  );
}

/** From the last request on, with what the judges said. */
function Words({ agent, id }: { agent: string; id: string }): ReactElement {
  const live = useOnce<TranscriptView>(pathOf({ agent, id }));
  return (
    <Loaded live={live}>
      {({ messages, result }) => (
        <>
          {messages
            .map((message, number) => ({ ...message, number }))
            .slice(
              Math.max(
                0,
                messages.findLastIndex(({ role }) => role === "user"),
              ),
            )
            .map(({ number, role, text }) => (
              <div key={number}>
                <strong>{role}</strong>
                <pre>{role === "user" ? text : readable(text)}</pre>
              </div>
            ))}
          {result?.verdicts.map(({ judge, quality, reasoning }) => (
            <p key={judge} className="muted">
              {judge}: {quality}. {reasoning}
            </p>
          ))}
        </>
      )}
    </Loaded>
  );
}
