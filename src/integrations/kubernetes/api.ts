import { text } from "node:stream/consumers";
import { LRUCache } from "lru-cache";
import { SECOND } from "../../core/time/duration.ts";
import type { ClusterAccess } from "./access.ts";
import { asServerWrites } from "./json.ts";
import { type Kind, type KubeObject, pathOf } from "./kinds.ts";
import { callApi, hasStatus } from "./request.ts";

const TIMEOUT_MS = 5 * SECOND;
/** Most clusters lack most kinds of policy. When many resources are busy, one answer to that serves them all. */
const UNSERVED_MS = SECOND;
const SHARED_MS = SECOND;

/** A write carries the object's `resourceVersion`, if it has one, and is refused when that is stale. */
export interface KubeApi {
  find<Found extends KubeObject>(kind: Kind, namespace: string, name: string): Promise<Found | null>;
  list<Found extends KubeObject>(kind: Kind, namespace: string, labelSelector: string): Promise<Found[]>;
  /** All of a kind that the cluster may not have. */
  listIfServed<Found extends KubeObject>(kind: Kind, namespace: string): Promise<Found[]>;
  /**
   * As `listIfServed`, but up to a second old. Each new resource looks at all of its neighbours, so without this, the
   * work of making many would grow with the square of their number.
   */
  listShared<Found extends KubeObject>(
    kind: Kind,
    namespace: string,
    labelSelector?: string,
  ): Promise<Found[]>;
  create<Made extends KubeObject>(kind: Kind, object: Made, options?: { dryRun: boolean }): Promise<Made>;
  replace<Made extends KubeObject>(kind: Kind, object: Made, subresource?: string): Promise<Made>;
  merge(kind: Kind, object: KubeObject, subresource?: string): Promise<unknown>;
  remove(kind: Kind, object: KubeObject): Promise<unknown>;
}

/** Plain JSON, because the library's typed clients drop any field of a template that is newer than they are. */
export function createApi(access: ClusterAccess, timeoutMs = TIMEOUT_MS): KubeApi {
  const unserved = new LRUCache<Kind, Error>({ max: 100, ttl: UNSERVED_MS });
  const shared = new LRUCache<string, Promise<KubeObject[]>>({ ttl: SHARED_MS, ttlAutopurge: true });

  const send = async <Answer>(method: string, path: string, object?: object): Promise<Answer> => {
    const headers = {
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    };
    const serialize = method === "POST" ? asServerWrites : JSON.stringify;
    const body = object && serialize(object);
    return JSON.parse(
      await text(await callApi(access, { method, path, headers, body, timeoutMs })),
    ) as Answer;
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
    const refusal = unserved.get(kind);
    if (refusal) throw refusal;
    try {
      return (await send<{ items: Found[] }>("GET", path)).items;
    } catch (error) {
      if (hasStatus(error, 404)) unserved.set(kind, error);
      throw error;
    }
  };
  const isServed = async ({ apiVersion, plural }: Kind): Promise<boolean> => {
    const group = await send<{ resources: { name: string }[] }>("GET", `/apis/${apiVersion}`).catch(
      nullIfGone,
    );
    return group?.resources.some(({ name }) => name === plural) ?? false;
  };
  const listIfServed = <Found>(kind: Kind, namespace: string, labelSelector = ""): Promise<Found[]> =>
    list<Found>(kind, namespace, labelSelector).catch(async (error: unknown) => {
      // A role that does not name a kind is refused whether or not the kind exists.
      if (hasStatus(error, 404) || (hasStatus(error, 403) && !(await isServed(kind)))) return [];
      throw error;
    });

  return {
    find: <Found>(kind: Kind, namespace: string, name: string) =>
      send<Found>("GET", pathOf(kind, namespace, name)).catch(nullIfGone),
    list,
    listIfServed,
    listShared<Found>(kind: Kind, namespace: string, labelSelector = ""): Promise<Found[]> {
      const key = `${pathOf(kind, namespace)} ${labelSelector}`;
      const found = shared.get(key) ?? listIfServed<KubeObject>(kind, namespace, labelSelector);
      if (!shared.has(key)) shared.set(key, found);
      return found as Promise<Found[]>;
    },
    create: (kind, object, options) =>
      send(
        "POST",
        `${pathOf(kind, object.metadata.namespace)}?fieldValidation=Strict${options?.dryRun ? "&dryRun=All" : ""}`,
        withKind(kind, object),
      ),
    replace: (kind, object, subresource = "") =>
      send("PUT", pathOfObject(kind, object) + subresource, withKind(kind, object)),
    merge: (kind, object, subresource = "") =>
      send("PATCH", pathOfObject(kind, object) + subresource, object),
    remove(kind: Kind, object: KubeObject): Promise<unknown> {
      const { uid, resourceVersion } = object.metadata;
      const options = { preconditions: { uid, resourceVersion }, propagationPolicy: "Background" };
      return send("DELETE", pathOfObject(kind, object), options).catch(nullIfGone);
    },
  };
}
