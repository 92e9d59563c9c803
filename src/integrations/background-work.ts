import type { JobHandler } from "../engine/jobs/outcome.ts";
import type { Store } from "../store/store.ts";
import type { ServerParts } from "./server-parts.ts";

/** Stops background work, and waits for what is under way. */
export type Stop = () => Promise<void>;

/** What a part of the server does beside answering requests, in the order in which it is called. */
export interface BackgroundWork {
  /** Before the database is opened: loads large libraries and files, and throws if the server must not start. */
  load?(): Promise<void>;
  /** Once the database is open, and before anything else happens. */
  prepare?(store: Store): Promise<void>;
  jobHandlers?(parts: ServerParts): JobHandler[] | Promise<JobHandler[]>;
  /** Starts the work that only the leader does. */
  lead?(parts: ServerParts): Stop[];
}
