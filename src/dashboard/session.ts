import { createContext, useContext } from "react";
import type { SessionView } from "../api/views/schemas.ts";

export const Session = createContext<SessionView | null>(null);

export function useIsOperator(): boolean {
  return useContext(Session)?.role === "operator";
}

/** Tells whether the person may act on an agent or, given null, on all agents at once. */
export function useOperates(): (agent: string | null) => boolean {
  const operates = useContext(Session)?.operates;
  return (agent) => operates === null || (operates?.some((name) => name === agent) ?? false);
}
