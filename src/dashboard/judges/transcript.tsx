import type { MouseEvent, ReactElement } from "react";
import type { BlindView, TranscriptView } from "../../api/views/judges.ts";
import { usePageAddress, useTitle } from "../location.ts";
import { Badge, Card, Loaded, Problem } from "../parts/layout.tsx";
import { AgentLink, InteractionLink } from "../parts/links.tsx";
import { Table } from "../parts/table.tsx";
import { useLive, useSender } from "../server.ts";
import { readable } from "./readable.ts";

const QUALITIES = ["excellent", "good", "acceptable", "poor"];

export function pathOf({ agent, id }: { agent: string; id: string }): string {
  return `/agents/${encodeURIComponent(agent)}/transcripts/${encodeURIComponent(id)}`;
}

/** Each tab is given transcripts of its own, also where people share a token. */
export function readerOfTab(): string {
  const reader = sessionStorage.getItem("reader") ?? String(Math.random());
  sessionStorage.setItem("reader", reader);
  return reader;
}

/** The second click of a double click would land on whatever the first one brought up. */
export function firstClickOnly(act: () => void): (event: MouseEvent) => void {
  return ({ detail }) => {
    if (detail <= 1) act();
  };
}

export function Messages({ transcript: { agent, messages } }: { transcript: BlindView }): ReactElement {
  const numbered = messages.map((message, number) => ({ ...message, number }));
  return (
    <Card title={`A reply of ${agent}`}>
      {numbered.map(({ number, role, text }) => (
        <div key={number}>
          <strong>{role}</strong>
          <pre>{role === "user" ? text : readable(text)}</pre>
        </div>
      ))}
    </Card>
  );
}

export function Verdicts({ transcript: { result } }: { transcript: TranscriptView }): ReactElement {
  const missing = (result?.missing ?? []).map(({ judge, why }) => ({
    judge,
    quality: null,
    issues: [],
    reasoning: why,
  }));
  return (
    <Card title="The panel's verdicts">
      <Table
        label="Verdicts"
        rows={[...(result?.verdicts ?? []), ...missing]}
        keyOf={({ judge }) => judge}
        empty="It is waiting for the judges. The Judges page says if they are in trouble."
        columns={[
          { title: "Judge", cell: ({ judge }) => judge },
          { title: "Quality", cell: ({ quality }) => quality ?? <Badge tone="warn">No verdict</Badge> },
          { title: "Issues", cell: ({ issues }) => issues.join(", ") || "–" },
          { title: "Reasoning", kind: "prose", cell: ({ reasoning }) => reasoning },
        ]}
      />
    </Card>
  );
}

interface GradeProps {
  transcript: BlindView;
  review: TranscriptView["review"];
  onGraded?(graded: TranscriptView): void;
  onNext?(): void;
}

/** Gives a transcript a grade, or changes the one that it has. */
export function Grade({ transcript, review, onGraded, onNext }: GradeProps): ReactElement {
  const { busy, error, send } = useSender({ isRepeatable: true });
  const grade = async (quality: string): Promise<void> => {
    const graded = await send<TranscriptView>("POST", `${pathOf(transcript)}/review`, {
      quality,
      reader: readerOfTab(),
      replaces: review?.quality,
    });
    if (graded) onGraded?.(graded);
  };
  return (
    <Card title="How good is the outcome for the user?">
      {error && <Problem>{error}</Problem>}
      <div className="buttons">
        {QUALITIES.map((quality) => (
          <button
            key={quality}
            type="button"
            aria-pressed={quality === review?.quality}
            onClick={firstClickOnly(() => grade(quality))}
          >
            {quality}
          </button>
        ))}
        {onNext && (
          <button
            type="button"
            className={review ? "primary apart" : "apart"}
            disabled={busy}
            onClick={firstClickOnly(onNext)}
          >
            {review ? "Next" : "Skip"}
          </button>
        )}
      </div>
      {review && (
        <p role="status">
          {review.by} graded it {review.quality}. Another grade replaces that.
        </p>
      )}
    </Card>
  );
}

export function TranscriptPage(): ReactElement {
  useTitle("Transcript");
  const { query } = usePageAddress();
  const live = useLive<TranscriptView>(
    pathOf({ agent: query.get("agent") ?? "", id: query.get("id") ?? "" }),
  );
  return (
    <>
      <h1>Transcript</h1>
      <Loaded live={live}>
        {(transcript) => (
          <>
            <p>
              Of the interaction <InteractionLink {...transcript} />, by <AgentLink name={transcript.agent} />
              .
            </p>
            <Verdicts transcript={transcript} />
            <Messages transcript={transcript} />
            {transcript.review && <Grade transcript={transcript} review={transcript.review} />}
          </>
        )}
      </Loaded>
    </>
  );
}
