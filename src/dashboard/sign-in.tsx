import type { ReactElement, SubmitEvent } from "react";
import type { SignInFailure } from "../api/routes/oidc.ts";
import type { SignInMethodsView } from "../api/views/schemas.ts";
import { toQuery, useTitle } from "./location.ts";
import { Loaded, Problem } from "./parts/layout.tsx";
import { SLOW_REFRESH_MS, useLive, useSender } from "./server.ts";

const FAILURES: Record<SignInFailure, string> = {
  unavailable: "The sign-in provider cannot be reached. The server's log says why.",
  failed: "The sign-in did not go through. Try again. If it keeps failing, the server's log says why.",
  expired: "The sign-in took over ten minutes, or did not begin in this browser. Try again.",
  "no-role": "You signed in, but that account has no role in Scoregate's config.",
};

const RETURN_TO = "return-to";

/** Takes a failure out of the address, so that it is not shown again or shared, and puts back a link that it lost. */
function takeFailure(): SignInFailure | null {
  const code = new URLSearchParams(location.search).get("signIn") ?? "";
  if (!Object.hasOwn(FAILURES, code)) return null;
  const hash = location.hash || sessionStorage.getItem(RETURN_TO) || "";
  history.replaceState(history.state, "", location.pathname + hash);
  return code as SignInFailure;
}

const failure = takeFailure();

export function SignIn(): ReactElement {
  useTitle("Sign in");
  const methods = useLive<SignInMethodsView>("/session/methods", SLOW_REFRESH_MS);
  const isRefused = failure === "no-role";
  const query = toQuery({ page: location.hash.slice(1), chooseAccount: isRefused ? "true" : null });
  return (
    <section className="card sign-in">
      <h1>Sign in</h1>
      {failure && <Problem>{(isRefused && methods.data?.refusal) || FAILURES[failure]}</Problem>}
      <Loaded live={methods}>
        {({ provider, token }) => (
          <>
            {provider && (
              <a
                className="button primary"
                href={`v1/session/oidc${query}`}
                onClick={() => sessionStorage.setItem(RETURN_TO, location.hash)}
              >
                Sign in with {isRefused && "another account at "}
                {provider}
              </a>
            )}
            {token && <TokenForm isOnlyWay={!provider} />}
          </>
        )}
      </Loaded>
    </section>
  );
}

function TokenForm({ isOnlyWay }: { isOnlyWay: boolean }): ReactElement {
  const { busy, error, send } = useSender();
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    if (!busy) void send("POST", "/session", { token: new FormData(event.currentTarget).get("token") });
  };
  return (
    <form onSubmit={submit}>
      <p className="muted">
        {isOnlyWay ? "Use" : "Or use"} a viewer's or an operator's token from the server's config.
      </p>
      <label>
        Token
        <input name="token" type="password" required autoComplete="current-password" />
      </label>
      {error && <Problem>{error}</Problem>}
      <button type="submit" className={isOnlyWay ? "primary" : undefined} aria-disabled={busy}>
        Sign in
      </button>
    </form>
  );
}
