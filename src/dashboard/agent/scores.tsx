import type { ReactElement } from "react";
import {
  CartesianGrid,
  Line,
  LineChart,
  ReferenceArea,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import type { HealthView } from "../../api/views/health.ts";
import { count, score, short } from "../format.ts";
import { usePageAddress } from "../location.ts";
import { AXIS, FRAME, STILL, TOOLTIP } from "../parts/chart-style.ts";
import { Card, Empty } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

export const DEFAULT_SPAN = "7d";
const SPANS = { "24h": "24 hours", "7d": "7 days", "30d": "30 days" };

/** With more rollouts than this, their names would cover one another. */
const ROLLOUTS_LABELLED = 8;

/** The server lists the most judged names first, and then the worst of the others. */
const NAMES_CHARTED = 8;

type Period = HealthView["periods"][number];

interface Series {
  name: string;
  color: string;
  scoreIn(period: Period): number | null;
}

export function Scores({ health, span }: { health: HealthView; span: string }): ReactElement {
  const address = usePageAddress();
  const { replies, failed, judged, score: average } = health.overall;
  const spans = (
    <nav className="spans" aria-label="Span of time">
      {Object.entries(SPANS).map(([value, label]) => (
        <a
          key={value}
          href={address.with({ span: value })}
          aria-current={value === span ? "true" : undefined}
        >
          {label}
        </a>
      ))}
    </nav>
  );
  const overall: Series = { name: "Average", color: "var(--busy)", scoreIn: (period) => period.score };
  return (
    <>
      <Card title="Scores over time" aside={spans}>
        <p>
          {count(replies)} replies, of which {count(failed)} failed and {count(judged)} were judged.
          {average !== null && ` They average ${score(average)}, corrected for sampling.`}
        </p>
        {average === null ? (
          <Empty>No scores in this time. They show here once a judge scores this agent's replies.</Empty>
        ) : (
          <>
            <ScoreChart health={health} series={[overall]} label="The average score over time" />
            <RolloutKey rollouts={health.rollouts} />
          </>
        )}
      </Card>
      {average !== null && (
        <div className="pair">
          <Breakdown
            health={health}
            by="categories"
            title="By category"
            empty="No score has named a category."
          />
          <Breakdown
            health={health}
            by="models"
            title="By model"
            empty="No judged reply has named its model."
          />
        </div>
      )}
    </>
  );
}

function RolloutKey({ rollouts }: Pick<HealthView, "rollouts">): ReactElement {
  if (rollouts.length === 0) return <p className="muted caption">No rollout had traffic in this time.</p>;
  return (
    <p className="muted caption">
      A dashed line is the start of a rollout, and its shading lasts until the end: red if it was rolled back,
      and green if it was promoted.
    </p>
  );
}

function Breakdown({
  health,
  by,
  title,
  empty,
}: {
  health: HealthView;
  by: "categories" | "models";
  title: string;
  empty: string;
}): ReactElement {
  const rows = health.overall[by].map((named, index) => ({
    ...named,
    color: index < NAMES_CHARTED ? `var(--series-${index + 1})` : "transparent",
    scoreIn: (period: Period) => period[by].find(({ name }) => name === named.name)?.score ?? null,
  }));
  return (
    <Card title={title}>
      {rows.length > 0 && (
        <ScoreChart
          health={health}
          series={rows.slice(0, NAMES_CHARTED)}
          label={`Scores over time, ${title.toLowerCase()}`}
        />
      )}
      <Table
        label={title}
        rows={rows}
        keyOf={({ name }) => name}
        empty={empty}
        columns={[
          {
            title: "Name",
            cell: ({ name, color }) => (
              <>
                <span className="swatch" style={{ background: color }} /> {name}
              </>
            ),
          },
          { title: "Average", kind: "number", cell: (row) => score(row.score) },
          { title: "Judged", kind: "number", cell: ({ judged }) => count(judged) },
        ]}
      />
    </Card>
  );
}

function colorOf(phase: string): string {
  if (phase === "aborted") return "var(--bad)";
  return phase === "promoted" ? "var(--good)" : "var(--muted)";
}

function ScoreChart({
  health,
  series,
  label,
}: {
  health: HealthView;
  series: Series[];
  label: string;
}): ReactElement {
  const from = Date.parse(health.from);
  const to = Date.parse(health.to);
  // A period is drawn at its middle. The last is not over yet.
  const data = health.periods.map((period, index) => {
    const end = Date.parse(health.periods[index + 1]?.at ?? health.to);
    return { period, at: (Date.parse(period.at) + end) / 2 };
  });
  const isOneDay = to - from <= 24 * 3_600_000;
  const tick = (at: unknown): string =>
    new Date(Number(at)).toLocaleString(
      [],
      isOneDay
        ? { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }
        : { month: "short", day: "numeric" },
    );
  const marks = health.rollouts.map(({ id, variant, phase, startedAt, endedAt }) => ({
    id,
    name: short(variant),
    color: colorOf(phase),
    start: Math.max(from, Date.parse(startedAt)),
    end: endedAt ? Date.parse(endedAt) : to,
  }));
  const labelOf = ({ name, start }: (typeof marks)[number], index: number): object | undefined => {
    if (marks.length > ROLLOUTS_LABELLED) return undefined;
    const position = start - from > (to - from) / 2 ? "insideTopRight" : "insideTopLeft";
    return { value: name, position, dy: 14 * (index % 4), fill: "var(--text)", fontSize: 12 };
  };
  return (
    <LineChart {...FRAME} data={data} aria-label={label}>
      <CartesianGrid stroke="var(--line)" vertical={false} />
      <XAxis {...AXIS} dataKey="at" type="number" domain={[from, to]} tickFormatter={tick} minTickGap={24} />
      <YAxis {...AXIS} width={48} domain={["auto", "auto"]} tickFormatter={score} />
      <Tooltip
        {...TOOLTIP}
        labelFormatter={(at) => new Date(Number(at)).toLocaleString()}
        formatter={(value) => score(Number(value))}
      />
      {marks.map(({ id, start, end, color }) => (
        <ReferenceArea key={id} x1={start} x2={end} fill={color} fillOpacity={0.12} />
      ))}
      {marks.map((mark, index) => (
        <ReferenceLine
          key={mark.id}
          x={mark.start}
          stroke={mark.color}
          strokeDasharray="4 3"
          label={labelOf(mark, index)}
        />
      ))}
      {series.map(({ name, color, scoreIn }) => (
        <Line
          {...STILL}
          key={name}
          name={name}
          dataKey={({ period }: { period: Period }) => scoreIn(period)}
          stroke={color}
          strokeWidth={2}
          dot={{ r: 2, fill: color }}
        />
      ))}
    </LineChart>
  );
}
