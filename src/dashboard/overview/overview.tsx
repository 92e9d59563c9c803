import type { ReactElement } from "react";
import type { FreezeOfAllView } from "../../api/routes/freeze.ts";
import type { JudgesView } from "../../api/views/judges.ts";
import { freezeOrUnfreeze } from "../agent/consequences.ts";
import { JudgeWarnings } from "../judges/judges.tsx";
import { useTitle } from "../location.ts";
import { ActionButtons, Confirmations } from "../parts/confirm.tsx";
import { Guarded } from "../parts/guarded.tsx";
import { useLive } from "../server.ts";
import { useOperates } from "../session.ts";
import { Agents } from "./agents.tsx";
import { Attention } from "./attention.tsx";
import { History } from "./history.tsx";

export function Overview(): ReactElement {
  useTitle("Overview");
  const judges = useLive<JudgesView>("/judges");
  return (
    <Guarded>
      <Heading />
      <JudgeWarnings view={judges.data} />
      <Attention />
      <Agents />
      <History />
    </Guarded>
  );
}

function Heading(): ReactElement {
  const ofAll = useLive<FreezeOfAllView>("/freeze").data;
  const actions = useOperates()(null) && ofAll ? [freezeOrUnfreeze(null, ofAll.freeze)] : [];
  return (
    <div className="card-head">
      <h1>Overview</h1>
      <Confirmations offered={actions}>
        <ActionButtons actions={actions} namesTarget />
      </Confirmations>
    </div>
  );
}
