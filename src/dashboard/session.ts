import { createContext, useContext } from "react";
import type { SessionView } from "../api/responses.ts";

export const Session = createContext<SessionView | null>(null);

export function useIsOperator(): boolean {
  return useContext(Session)?.role === "operator";
}
