import { type ReactElement, useEffect } from "react";
import type { InteractionView } from "../../api/views/schemas.ts";
import type { Page } from "../../store/page.ts";
import { toQuery, usePageAddress } from "../location.ts";
import { Interactions } from "../parts/interactions.tsx";
import { Card, Loaded } from "../parts/layout.tsx";
import { Pager } from "../parts/table.tsx";
import { isReturning, scrollWhileLoading } from "../scroll.ts";
import { useLive } from "../server.ts";

/** Scrolls to the cohort, if a link asked for it. */
function useScrollToCohort(isAsked: boolean): void {
  useEffect(() => {
    if (!isAsked || isReturning()) return;
    return scrollWhileLoading(() => document.getElementById("cohort")?.scrollIntoView());
  }, [isAsked]);
}

export function Cohort({ id, agent }: { id: string; agent: string }): ReactElement {
  const address = usePageAddress();
  const cluster = address.query.get("cluster");
  useScrollToCohort(address.query.get("show") === "cohort");
  const path = `/rollouts/${id}/cohort`;
  const live = useLive<Page<InteractionView>>(
    path + toQuery({ cluster, cursor: address.query.get("cursor"), limit: 10 }),
  );
  const links = (
    <span className="pager" id="cohort">
      {cluster && <a href={address.with({ cluster: "", cursor: "" })}>Show all, not only {cluster}</a>}
      <a href={`v1${path}.csv${toQuery({ cluster })}`} download>
        Export CSV
      </a>
    </span>
  );
  return (
    <Card title="The canary's cohort, worst first" aside={links}>
      <Loaded live={live}>
        {({ items, next }) => (
          <>
            <Interactions
              label="Cohort"
              agent={agent}
              interactions={items}
              empty="It has none. The canary's replies show here from when they are reported until they expire."
            />
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
