import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { Agent, request as httpsRequest, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import type { KubeConfig } from "@kubernetes/client-node";
import { SECOND } from "../../core/time/duration.ts";
import { asServerWrites } from "./json.ts";
import { type Kind, type KubeObject, pathOf } from "./kinds.ts";

const TIMEOUT_MS = 5 * SECOND;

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

/** A write carries the object's `resourceVersion`, if it has one, and is refused when that is stale. */
export interface KubeApi {
  find<Found extends KubeObject>(kind: Kind, namespace: string, name: string): Promise<Found | null>;
  list<Found extends KubeObject>(kind: Kind, namespace: string, labelSelector: string): Promise<Found[]>;
  /** All of a kind that the cluster may not have. */
  listIfServed<Found extends KubeObject>(kind: Kind, namespace: string): Promise<Found[]>;
  create<Made extends KubeObject>(kind: Kind, object: Made, options?: { dryRun: boolean }): Promise<Made>;
  replace<Made extends KubeObject>(kind: Kind, object: Made, subresource?: string): Promise<Made>;
  merge(kind: Kind, object: KubeObject): Promise<unknown>;
  remove(kind: Kind, object: KubeObject): Promise<unknown>;
}

/** Plain JSON, because the library's typed clients drop any field of a template that is newer than they are. */
export function createApi(config: KubeConfig): KubeApi {
  const keptAlive = new Agent({ keepAlive: true, maxSockets: 32 });

  const send = async <Answer>(method: string, path: string, body?: object): Promise<Answer> => {
    const options: RequestOptions = { method, signal: AbortSignal.timeout(TIMEOUT_MS), headers: {} };
    await config.applyToHTTPSOptions(options);
    const { server = "", proxyUrl } = config.getCurrentCluster() ?? {};
    const isTls = server.startsWith("https:");
    // The library makes a new agent, and so a new TLS handshake, for every request.
    if (isTls && !proxyUrl) options.agent = keptAlive;
    const request = (isTls ? httpsRequest : httpRequest)(server.replace(/\/$/, "") + path, options);
    request.setHeader("user-agent", "scoregate");
    request.setHeader(
      "content-type",
      method === "PATCH" ? "application/merge-patch+json" : "application/json",
    );
    const serialize = method === "POST" ? asServerWrites : JSON.stringify;
    const json = body ? serialize(body) : "";
    request.setHeader("content-length", Buffer.byteLength(json));
    const [response] = (await once(request.end(json), "response")) as [IncomingMessage];
    // A time-out from here on ends the response, which is where it is reported.
    request.on("error", () => {});
    const answer = await text(response);
    const { statusCode = 500, headers } = response;
    if (statusCode < 300) return JSON.parse(answer) as Answer;
    const isJson = headers["content-type"] === "application/json";
    throw new ApiError(
      statusCode,
      isJson ? (JSON.parse(answer) as { message: string }).message : answer.slice(0, 200).trim(),
    );
  };
  const pathOfObject = (kind: Kind, { metadata }: KubeObject): string =>
    pathOf(kind, metadata.namespace, metadata.name);
  const withKind = ({ apiVersion, kind }: Kind, object: KubeObject): object => ({
    apiVersion,
    kind,
    ...object,
  });
  const nullIfGone = (error: unknown): null => {
    if (hasStatus(error, 404)) return null;
    throw error;
  };
  const list = async <Found>(kind: Kind, namespace: string, labelSelector: string): Promise<Found[]> => {
    const path = `${pathOf(kind, namespace)}?${new URLSearchParams({ labelSelector })}`;
    return (await send<{ items: Found[] }>("GET", path)).items;
  };
  const isServed = async ({ apiVersion, plural }: Kind): Promise<boolean> => {
    const group = await send<{ resources: { name: string }[] }>("GET", `/apis/${apiVersion}`).catch(
      nullIfGone,
    );
    return group?.resources.some(({ name }) => name === plural) ?? false;
  };

  return {
    find: <Found>(kind: Kind, namespace: string, name: string) =>
      send<Found>("GET", pathOf(kind, namespace, name)).catch(nullIfGone),
    list,
    listIfServed: <Found>(kind: Kind, namespace: string) =>
      list<Found>(kind, namespace, "").catch(async (error: unknown) => {
        // A role that does not name a kind is refused whether or not the kind exists.
        if (hasStatus(error, 404) || (hasStatus(error, 403) && !(await isServed(kind)))) return [];
        throw error;
      }),
    create: (kind, object, options) =>
      send(
        "POST",
        `${pathOf(kind, object.metadata.namespace)}?fieldValidation=Strict${options?.dryRun ? "&dryRun=All" : ""}`,
        withKind(kind, object),
      ),
    replace: (kind, object, subresource = "") =>
      send("PUT", pathOfObject(kind, object) + subresource, withKind(kind, object)),
    merge: (kind, object) => send("PATCH", pathOfObject(kind, object), object),
    remove(kind: Kind, object: KubeObject): Promise<unknown> {
      const { uid, resourceVersion } = object.metadata;
      const options = { preconditions: { uid, resourceVersion }, propagationPolicy: "Background" };
      return send("DELETE", pathOfObject(kind, object), options).catch(nullIfGone);
    },
  };
}
