import type { ReactElement } from "react";
import type { JobView } from "../api/views/schemas.ts";
import type { Page } from "../store/page.ts";
import { toQuery, usePageAddress, useTitle } from "./location.ts";
import { ActionButtons, type Confirmation, Confirmations } from "./parts/confirm.tsx";
import { Deliveries, SendAll } from "./parts/deliveries.tsx";
import { Filter } from "./parts/filter.tsx";
import { Card, Loaded } from "./parts/layout.tsx";
import { Pager } from "./parts/table.tsx";
import { useLive } from "./server.ts";
import { useIsOperator } from "./session.ts";

const DISMISS_ALL: Confirmation = {
  label: "Dismiss",
  target: "all failed deliveries",
  consequences: [
    "They are not sent, and no longer ask for a person. Those that are being retried go on.",
    "Triage leaves a finding alone if its ticket, or a move of it, is dismissed. An incident in PagerDuty stays as it is.",
    "They stay under the state dismissed, where each can still be sent.",
  ],
  path: "/jobs/dismiss",
  note: "none",
  tone: "danger",
};

export function StuckDeliveries(): ReactElement {
  useTitle("Stuck deliveries");
  const { query } = usePageAddress();
  const isOperator = useIsOperator();
  const state = query.get("state");
  const isStuck = state !== "dismissed";
  const live = useLive<Page<JobView>>(
    `/jobs${toQuery({ state, cursor: query.get("cursor"), stuck: String(isStuck), limit: 100 })}`,
  );
  const canAct = isOperator && isStuck && Boolean(live.data?.items.length);
  const dismissal = canAct && live.data?.items.some((job) => job.state === "failed") ? [DISMISS_ALL] : [];
  return (
    <>
      <h1>Stuck deliveries</h1>
      <Card
        title="Newest first"
        aside={<Filter label="State" name="state" options={["failed", "pending", "dismissed"]} />}
      >
        <Confirmations offered={dismissal}>
          {canAct && (
            <div className="buttons">
              <SendAll jobs={live.data?.items ?? []} />
              <ActionButtons actions={dismissal} namesTarget />
            </div>
          )}
        </Confirmations>
        <Loaded live={live}>
          {({ items, next }) => (
            <>
              <Deliveries
                jobs={items}
                empty="None. An alert or a ticket shows here when it fails, or has waited a minute."
              />
              <Pager next={next} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
