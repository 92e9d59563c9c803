import { QueryClientProvider } from "@tanstack/react-query";
import { type ReactElement, useEffect } from "react";
import { createRoot } from "react-dom/client";
import type { SessionView } from "../api/views/schemas.ts";
import { AgentPage } from "./agent/page.tsx";
import { Audit } from "./audit.tsx";
import { StuckDeliveries } from "./deliveries.tsx";
import { Findings } from "./findings/list.tsx";
import { FindingPage } from "./findings/page.tsx";
import { InteractionPage } from "./interaction.tsx";
import { Judges } from "./judges/judges.tsx";
import { Review } from "./judges/review.tsx";
import { TranscriptPage } from "./judges/transcript.tsx";
import { usePageAddress } from "./location.ts";
import { Overview } from "./overview/overview.tsx";
import { FreezeOfAll } from "./parts/freeze.tsx";
import { Guarded } from "./parts/guarded.tsx";
import { Empty, Loaded, Problem } from "./parts/layout.tsx";
import { RolloutPage } from "./rollout/page.tsx";
import { isReturning, rememberPlaces } from "./scroll.ts";
import { queryClient, useLive, useSender } from "./server.ts";
import { Session } from "./session.ts";
import { SignIn } from "./sign-in.tsx";
import { StalenessWarning } from "./staleness.tsx";
import "./style.css";

const PAGES = [
  { path: "/", title: "Overview", Page: Overview },
  { path: "/findings", title: "Findings", Page: Findings },
  { path: "/judges", title: "Judges", Page: Judges },
  { path: "/deliveries", title: "Deliveries", Page: StuckDeliveries },
  { path: "/audit", title: "Audit", Page: Audit, isForOperators: true },
  { path: "/review", Page: Review },
  { path: "/interaction", Page: InteractionPage },
  { path: "/transcript", Page: TranscriptPage },
];

/** By the first part of its path, a page that shows one thing of many. */
const PAGES_BY_ID = { agents: AgentPage, rollouts: RolloutPage, findings: FindingPage };

function CurrentPage({ path }: { path: string }): ReactElement {
  useEffect(() => {
    if (!isReturning()) scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  }, []);
  const [, kind, id] = /^\/(agents|rollouts|findings)\/(\w[\w.-]*)$/.exec(path) ?? [];
  if (id) {
    const PageById = PAGES_BY_ID[kind as keyof typeof PAGES_BY_ID];
    return <PageById id={id} />;
  }
  const Page = PAGES.find((page) => page.path === path)?.Page;
  return Page ? <Page /> : <Empty>There is no such page.</Empty>;
}

function App(): ReactElement {
  const { path } = usePageAddress();
  const live = useLive<SessionView>("/session");
  const { send, error } = useSender();
  const session = live.data;
  const isSignedOut = live.error?.status === 401 || live.error?.status === 403;
  const links = PAGES.filter(
    ({ title, isForOperators }) => title && session && (!isForOperators || session.role === "operator"),
  );
  return (
    <StalenessWarning>
      <header className="top">
        <strong>Scoregate</strong>
        <nav aria-label="Pages">
          {links.map((page) => (
            <a key={page.path} href={`#${page.path}`} aria-current={page.path === path ? "page" : undefined}>
              {page.title}
            </a>
          ))}
        </nav>
        {session?.canSignOut && (
          <span className="who">
            <span className="muted">
              {session.name} ({session.role})
            </span>
            <button type="button" onClick={() => send("DELETE", "/session")}>
              Sign out
            </button>
          </span>
        )}
      </header>
      <main tabIndex={-1}>
        {session && error && <Problem>You are still signed in. {error}</Problem>}
        {isSignedOut ? (
          <SignIn />
        ) : (
          <Loaded live={live}>
            {(data) => (
              <Session value={data}>
                <Guarded>
                  <FreezeOfAll />
                  <CurrentPage key={path} path={path} />
                </Guarded>
              </Session>
            )}
          </Loaded>
        )}
      </main>
    </StalenessWarning>
  );
}

rememberPlaces();
createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
