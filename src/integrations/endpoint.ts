import type { IncomingHttpHeaders } from "node:http";
import type { z } from "zod";
import type { BodySize } from "../core/parsing/values.ts";
import type { ServerParts } from "./server-parts.ts";

/** A POST route in an outside service's own protocol. It gets the body as it was sent. */
export interface HttpEndpoint {
  path: string;
  summary: string;
  /** `report` needs a reporter's token. With `signed`, the endpoint checks the caller itself. */
  permission: "report" | "signed";
  /** Without a list, any type is taken. */
  contentTypes?: string[];
  /** By status, for the API's description. */
  responses?: Record<number, z.ZodType>;
  handle(request: EndpointRequest, parts: ServerParts): Promise<EndpointReply>;
  /** An error in the protocol's own format. Without this, it is a problem document. */
  formatError?(headers: IncomingHttpHeaders, status: number, message: string): EndpointReply;
}

export interface EndpointRequest {
  headers: IncomingHttpHeaders;
  body: Buffer;
  /** How far the sender's clock is behind the server's. */
  senderLagMs: number;
  /** Reserves memory for parsing the body, or throws a refusal. */
  admit(size: BodySize): void;
  /** Whether the caller's token may report for an agent. */
  reaches(agent: string): boolean;
  /** Adds to the `records_total` metric. */
  countRecords(kind: string, results: Record<string, number>): void;
}

export interface EndpointReply {
  status: number;
  /** The default is JSON. */
  contentType?: string;
  body: object;
}
