import type { ReactElement, ReactNode } from "react";
import type { FreezeOfAllView } from "../../api/routes/freeze.ts";
import type { FreezeView } from "../../api/views/schemas.ts";
import { useLive } from "../server.ts";
import { Time } from "./layout.tsx";

/** `who` is an agent's name, or null for all agents. */
export function FreezeNotice({
  who,
  freeze: { by, note, since, until },
}: {
  who: string | null;
  freeze: FreezeView;
}): ReactElement {
  return (
    <p className="notice warn">
      {who === null ? "All agents were" : `${who} was`} frozen by {by} <Time at={since} />: <q>{note}</q>{" "}
      Nothing starts or climbs, and rollbacks still happen.{" "}
      {until ? (
        <>
          It ends <Time at={until} />.
        </>
      ) : (
        "It lasts until an operator lifts it."
      )}
    </p>
  );
}

export function FreezeOfAll(): ReactNode {
  const freeze = useLive<FreezeOfAllView>("/freeze").data?.freeze;
  return freeze && <FreezeNotice who={null} freeze={freeze} />;
}
