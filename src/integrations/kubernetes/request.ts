import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import type { ClusterAccess } from "./access.ts";

class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

export interface ApiCall {
  method: string;
  path: string;
  headers?: OutgoingHttpHeaders;
  body?: string;
  /** For the whole of the response. */
  timeoutMs: number;
  signal?: AbortSignal;
}

/** A response that is a success, with its body still to be read. Any other is thrown. */
export async function callApi(access: ClusterAccess, call: ApiCall): Promise<IncomingMessage> {
  const { method, path, body = "", timeoutMs, signal } = call;
  const options = await access.options();
  const headers = {
    ...options.headers,
    ...call.headers,
    "user-agent": "scoregate",
    "content-length": Buffer.byteLength(body),
  };
  const send = access.server.startsWith("https:") ? httpsRequest : httpRequest;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = send(access.server + path, { ...options, method, headers, signal }, resolve);
    const timer = setTimeout(
      () => request.destroy(new Error("the API server did not answer in time")),
      timeoutMs,
    );
    // An error after the response has begun ends the response too, which is where it is reported.
    request
      .on("error", reject)
      .on("close", () => clearTimeout(timer))
      .end(body);
  });
  const { statusCode = 500 } = response;
  if (statusCode < 300) return response;
  const answer = await text(response);
  const isJson = response.headers["content-type"] === "application/json";
  throw new ApiError(
    statusCode,
    isJson ? (JSON.parse(answer) as { message: string }).message : answer.slice(0, 200).trim(),
  );
}
