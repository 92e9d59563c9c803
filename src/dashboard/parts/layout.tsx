import { type ReactElement, type ReactNode, useContext, useId } from "react";
import { duration } from "../format.ts";
import type { Live } from "../server.ts";
import { IsStale } from "../staleness.tsx";
import { Guarded } from "./guarded.tsx";

export type Tone = "good" | "bad" | "warn" | "busy" | "plain";

export function Card({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactElement {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id} tabIndex={-1}>
      <div className="card-head">
        <h2 id={id}>{title}</h2>
        {aside}
      </div>
      <Guarded>{children}</Guarded>
    </section>
  );
}

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactElement {
  return <span className={`badge ${tone}`}>{children}</span>;
}

/** A share as a bar, with its figure beside it. */
export function Bar({ share, children }: { share: number; children: ReactNode }): ReactElement {
  return (
    <span className="weight">
      <span className="bar" aria-hidden>
        <span style={{ width: `${100 * share}%` }} />
      </span>
      {children}
    </span>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactElement {
  return <p className="empty">{children}</p>;
}

export function Problem({ children }: { children: ReactNode }): ReactElement {
  return (
    <p className="notice bad" role="alert">
      {children}
    </p>
  );
}

/** Shows a route's data, or that it is loading, or why it is not there. */
export function Loaded<Data>({
  live,
  children,
}: {
  live: Live<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  if (live.data !== undefined) {
    return (
      <Guarded>
        <Shown data={live.data} show={children} />
      </Guarded>
    );
  }
  if (live.error) return <Problem>{live.error.message}</Problem>;
  return (
    <p className="empty" role="status">
      Loading…
    </p>
  );
}

/** Calls `show` inside the guard around it. */
function Shown<Data>({ data, show }: { data: Data; show(data: Data): ReactNode }): ReactNode {
  return show(data);
}

/** A time relative to now. On a page that is out of date that would mislead, so it is then the time itself. */
export function Time({ at }: { at: string }): ReactElement {
  const exact = new Date(at).toLocaleString();
  const isStale = useContext(IsStale);
  return (
    <time dateTime={at} title={exact}>
      {isStale ? exact : relativeTime(at)}
    </time>
  );
}

function relativeTime(at: string): string {
  const seconds = (Date.now() - Date.parse(at)) / 1000;
  if (Math.abs(seconds) < 5) return "just now";
  return seconds < 0 ? `in ${duration(-seconds)}` : `${duration(seconds)} ago`;
}

/** A link to another site. Anything that is not HTTP(S) stays text. */
export function Outside({
  url,
  children,
}: {
  url: string | null | undefined;
  children: ReactNode;
}): ReactNode {
  return url && /^https?:\/\//i.test(url) ? (
    <a href={url} rel="noreferrer">
      {children}
    </a>
  ) : (
    children
  );
}
