import type { Target } from "../engine/controller/target.ts";
import type { BackgroundWork } from "./background-work.ts";
import type { ConfigCheck } from "./config-check.ts";
import type { HttpEndpoint } from "./endpoint.ts";
import type { Listener } from "./listener.ts";

/** What an outside service adds to the server. It is made anew at each reload. */
export interface Integration {
  checks?: ConfigCheck[];
  listener?: Listener;
  work?: BackgroundWork;
  endpoints?: HttpEndpoint[];
}

/** The server's side of a driver. It carries out rollbacks, so it is never stopped for a reload. */
export interface DriverIntegration {
  target: Target;
  listener?: Listener;
  work?: BackgroundWork;
  endpoints?: HttpEndpoint[];
}
