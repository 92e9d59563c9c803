import { Refusal } from "../core/refusal.ts";
import { SECOND } from "../core/time/duration.ts";
import { releaseOf, VERSION, VERSION_HEADER } from "../core/version.ts";
import type { Page } from "../store/page.ts";

const TIMEOUT_MS = 30 * SECOND;

export interface RemoteOptions {
  url: string;
  token?: string;
  json?: boolean;
}

/** A running server. A refusal of kind `busy` is transient. */
export interface Remote {
  get<Answer>(path: string): Promise<Answer>;
  post<Answer>(path: string, body: object): Promise<{ answer: Answer; created: boolean }>;
  /** The items of every page, up to a limit. */
  all<Item>(path: string, limit?: number): Promise<Item[]>;
}

interface Needs {
  timeoutMs?: number;
  /** The command does part of the server's work, under rules that change with each release. */
  sameRelease?: boolean;
}

export function connect(
  { url, token }: RemoteOptions,
  { timeoutMs = TIMEOUT_MS, sameRelease = false }: Needs = {},
): Remote {
  if (!/^https?:\/\/[^@]+$/.test(url) || !URL.canParse(url)) {
    throw new Refusal(
      "invalid",
      "--url must be an HTTP(S) URL with no password, such as http://127.0.0.1:7420.",
    );
  }
  const send = async <Answer>(path: string, body?: object): Promise<{ answer: Answer; created: boolean }> => {
    const response = await fetch(`${url.replace(/\/+$/, "")}/v1${path}`, {
      method: body ? "POST" : "GET",
      headers: {
        "content-type": "application/json",
        ...(token && { authorization: `Bearer ${token.trim()}` }),
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(timeoutMs),
    }).catch((error: Error & { cause?: { code?: string } }) => {
      const why = error.cause?.code ?? error.name;
      throw new Refusal(
        "busy",
        `Cannot reach Scoregate at ${url} (${why}). Is \`scoregate serve\` running there?`,
      );
    });
    const answer = (await response.json().catch(() => null)) as (Answer & { detail?: string }) | null;
    // Commands read before they write. A write has been made by now, so its answer is never thrown away.
    if (sameRelease && answer && !body) checkSameRelease(url, response);
    if (response.ok && answer) return { answer, created: response.status === 201 };
    const detail = answer?.detail ?? `${url} answered ${response.status}, and not as Scoregate does.`;
    const hint = response.status === 401 ? " Use --token or SCOREGATE_TOKEN." : "";
    const kind = response.status === 409 ? "conflict" : "invalid";
    throw new Refusal(response.status >= 500 ? "busy" : kind, detail + hint);
  };
  const get = async <Answer>(path: string): Promise<Answer> => (await send<Answer>(path)).answer;

  return {
    get,
    post: send,
    async all<Item>(path: string, limit = Infinity): Promise<Item[]> {
      let page = await get<Page<Item>>(path);
      const items = page.items;
      while (page.next && items.length < limit) {
        page = await get<Page<Item>>(`${path}${path.includes("?") ? "&" : "?"}cursor=${page.next}`);
        items.push(...page.items);
      }
      return items.slice(0, limit);
    },
  };
}

function checkSameRelease(url: string, response: Response): void {
  const stated = response.headers.get(VERSION_HEADER);
  // A failure that states no version may be a proxy's.
  if (stated === null ? !response.ok : releaseOf(stated) === releaseOf(VERSION)) return;
  throw new Refusal(
    "invalid",
    `This command is Scoregate ${VERSION}, and the server at ${url} is ${stated ?? "0.2 or older"}. It needs a server of its own release. Upgrade the older of the two.`,
  );
}

export function agentPath(agent: string): string {
  return `/agents/${encodeURIComponent(agent)}`;
}

export function ticketPath(ticket: string): string {
  return `/tickets/${encodeURIComponent(ticket)}`;
}
