import type { ReactElement, SubmitEvent } from "react";
import { useTitle } from "./location.ts";
import { Problem } from "./parts/layout.tsx";
import { useSender } from "./server.ts";

export function SignIn(): ReactElement {
  useTitle("Sign in");
  const { busy, error, send } = useSender();
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    void send("POST", "/session", { token: new FormData(event.currentTarget).get("token") });
  };
  return (
    <form className="card sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      <p className="muted">Use a viewer's or an operator's token from the server's config.</p>
      <label>
        Token
        <input name="token" type="password" required autoComplete="current-password" />
      </label>
      {error && <Problem>{error}</Problem>}
      <button type="submit" className="primary" disabled={busy}>
        Sign in
      </button>
    </form>
  );
}
