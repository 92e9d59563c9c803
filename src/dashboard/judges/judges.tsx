import type { ReactElement, ReactNode } from "react";
import type { JudgesView } from "../../api/views/judges.ts";
import { change, count, percent } from "../format.ts";
import { useTitle } from "../location.ts";
import { Badge, Card, Loaded, Problem, Time } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { useLive } from "../server.ts";
import { useIsOperator } from "../session.ts";

type JudgeRow = JudgesView["judges"][number];

export function JudgeWarnings({ view }: { view: JudgesView | undefined }): ReactNode {
  return view?.warnings.map((warning) => <Problem key={warning}>{warning}</Problem>);
}

function Name({ name, fault, isFailing }: JudgeRow): ReactElement {
  return (
    <>
      {name} {fault && <Badge tone="bad">Out</Badge>}{" "}
      {!fault && isFailing && <Badge tone="warn">Not answering</Badge>}
    </>
  );
}

function Controls({ controls: { isFlagged, lastRound } }: JudgeRow): ReactNode {
  if (!lastRound) return "No round yet";
  const { caught, missed, endedAt } = lastRound;
  return (
    <>
      {isFlagged && <Badge tone="bad">Flagged</Badge>} Caught {caught} of {caught + missed},{" "}
      <Time at={endedAt} />
    </>
  );
}

function LastFailure({ lastMiss, lastMissAt }: JudgeRow): ReactElement {
  return (
    <>
      {lastMissAt && (
        <>
          <Time at={lastMissAt} />:{" "}
        </>
      )}
      {lastMiss}
    </>
  );
}

export function Judges(): ReactElement {
  useTitle("Judges");
  const live = useLive<JudgesView>("/judges");
  const review = useIsOperator() && <a href="#/review">Grade some yourself</a>;
  return (
    <>
      <h1>Judges</h1>
      <JudgeWarnings view={live.data} />
      <Loaded live={live}>
        {({ judges, today, agreement, sources }) => (
          <>
            <Card title="The panel today">
              {today && (
                <p>
                  {count(today.tokens)} of {count(today.budget)} tokens used. {count(today.backlog)}{" "}
                  transcripts are waiting, and {count(today.thinned)} were passed over under pressure.
                </p>
              )}
              <Table
                label="Judges"
                rows={judges}
                keyOf={({ name }) => name}
                empty="The config has no judge section, so all scores come from outside."
                columns={[
                  { title: "Judge", cell: Name },
                  { title: "Model", cell: ({ model }) => model },
                  { title: "Weight", kind: "number", cell: ({ weight }) => weight },
                  { title: "Verdicts", kind: "number", cell: ({ answered }) => count(answered) },
                  { title: "Missed", kind: "number", cell: ({ missed }) => count(missed) },
                  { title: "Tokens", kind: "number", cell: ({ tokens }) => count(tokens) },
                  { title: "Controls", kind: "prose", cell: Controls },
                  { title: "Last failure", kind: "prose", cell: LastFailure },
                ]}
              />
            </Card>
            <Card title="Agreement over 30 days" aside={review}>
              <Table
                label="Agreement"
                rows={agreement.toSorted((left, right) => Number(right.isLasting) - Number(left.isLasting))}
                keyOf={({ judge, category, against }) => `${judge} ${category} ${against}`}
                empty="Nothing to compare yet. It fills when two judges grade the same transcript, or a person grades one."
                columns={[
                  { title: "Category", cell: ({ category }) => category },
                  { title: "Judge", cell: ({ judge }) => judge },
                  {
                    title: "Against",
                    cell: ({ against }) => (against === "panel" ? "the other judges" : "people"),
                  },
                  { title: "Verdicts", kind: "number", cell: ({ verdicts }) => count(verdicts) },
                  { title: "Agrees", kind: "number", cell: (row) => percent(row.agreement) },
                  { title: "Gap", kind: "number", cell: ({ gap }) => change(gap) },
                  {
                    title: "Finding",
                    kind: "prose",
                    cell: ({ isLasting }) =>
                      isLasting && <Badge tone="warn">A lasting gap: the rubric needs work</Badge>,
                  },
                ]}
              />
            </Card>
            {sources.map(({ agent, score, through }) => (
              <p key={`${agent} ${score}`} className="muted">
                Langfuse's {score} for {agent}:{" "}
                {through ? (
                  <>
                    last read <Time at={through} />
                  </>
                ) : (
                  "not read yet"
                )}
                .
              </p>
            ))}
          </>
        )}
      </Loaded>
    </>
  );
}
