import type { ReactElement } from "react";
import type { EvidenceView } from "../../api/views/evidence.ts";
import { count, score } from "../format.ts";
import { Card, Empty } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

export function FirstGroup({ first }: Pick<EvidenceView, "first">): ReactElement {
  const aside = <span className="muted">Not drawn at random, so in neither arm</span>;
  return (
    <Card title="Those who go first" aside={aside}>
      {first ? (
        <>
          <p>
            {count(first.replies)} replies from the canary, of which {count(first.failed)} failed.{" "}
            {first.judged > 0
              ? `The ${count(first.judged)} judged average ${score(first.mean)}.`
              : "None has a score."}
          </p>
          <Table
            label="Errors of those who go first"
            rows={first.errors.toSorted((left, right) => right.replies - left.replies)}
            keyOf={({ id }) => id}
            empty="They have met no errors."
            columns={[
              { title: "Error", cell: ({ type }) => type },
              { title: "Replies", kind: "number", cell: ({ replies }) => count(replies) },
            ]}
          />
        </>
      ) : (
        <Empty>Nobody whom the audience puts first has had a reply in this step.</Empty>
      )}
    </Card>
  );
}
