import { type ReactElement, useState } from "react";
import type { BlindView, ReviewView, TranscriptView } from "../../api/views/judges.ts";
import { toQuery, usePageAddress, useTitle } from "../location.ts";
import { Empty, Loaded, Problem } from "../parts/layout.tsx";
import { InteractionLink } from "../parts/links.tsx";
import { isWithdrawn, useLive, useOnce } from "../server.ts";
import { firstClickOnly, Grade, Messages, pathOf, readerOfTab, Verdicts } from "./transcript.tsx";

export function Review(): ReactElement {
  useTitle("Review");
  const address = usePageAddress();
  const cursor = address.query.get("cursor");
  const moveOn = (to: string | null): void => {
    location.replace(address.with({ cursor: to ?? "" }));
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  };
  return (
    <>
      <h1>Review</h1>
      <NextTranscript key={cursor} after={cursor} moveOn={moveOn} />
    </>
  );
}

/** It is fetched once, so it stays on the page until its reader moves on, whatever others grade meanwhile. */
function NextTranscript({
  after,
  moveOn,
}: {
  after: string | null;
  moveOn(to: string | null): void;
}): ReactElement {
  const live = useOnce<ReviewView>(`/reviews/next${toQuery({ cursor: after, reader: readerOfTab() })}`);
  const nothing = (
    <>
      <Empty>
        Nothing {after && "else "}is waiting for review. A share of the panel's verdicts,{" "}
        <code>judge.reviewShare</code>, is set aside for people to grade.
      </Empty>
      {after && (
        <p>
          <button type="button" onClick={firstClickOnly(() => moveOn(null))}>
            Look again, at skipped ones too
          </button>
        </p>
      )}
    </>
  );
  return (
    <>
      <Loaded live={live}>
        {({ next, cursor }) => (next ? <Blind transcript={next} onDone={() => moveOn(cursor)} /> : nothing)}
      </Loaded>
      {live.error && (
        <p>
          <button type="button" onClick={live.tryAgain}>
            Try again
          </button>
        </p>
      )}
    </>
  );
}

/** The panel's answer is fetched only by giving one's own. */
function Blind({ transcript, onDone }: { transcript: BlindView; onDone(): void }): ReactElement {
  const [graded, setGraded] = useState<TranscriptView | null>(null);
  // The words go from the page when the server no longer gives them out, as after an erasure.
  const { error } = useLive(`${pathOf(transcript)}/review`);
  if (error && isWithdrawn(error))
    return (
      <>
        <Problem>{error.message}</Problem>
        <p>
          <button type="button" onClick={firstClickOnly(onDone)}>
            Next
          </button>
        </p>
      </>
    );
  return (
    <>
      <Messages transcript={transcript} />
      <Grade transcript={transcript} review={graded?.review ?? null} onGraded={setGraded} onNext={onDone} />
      {graded && (
        <>
          <Verdicts transcript={graded} />
          <p>
            This was the interaction <InteractionLink {...graded} />.
          </p>
        </>
      )}
    </>
  );
}
