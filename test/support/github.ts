import { createHash, createHmac, generateKeyPairSync, randomUUID, verify } from "node:crypto";
import { localServer } from "./http.ts";

export const REPOSITORY = "acme/agents";
export const CONFIG_FILE = "agents/support.yaml";
const TOKEN = "ghp_test";
const SECRET = "webhook-secret";

export function paged(items, query) {
  const size = Math.min(100, Number(query.get("per_page") ?? 30));
  return { body: items.slice((Number(query.get("page") ?? 1) - 1) * size).slice(0, size) };
}

/** The two routes that take an App's own JWT. */
function answerApp(github, route, authorization) {
  const [header, claims, signature] = authorization.slice("Bearer ".length).split(".");
  const { iss, iat, exp } = JSON.parse(Buffer.from(claims, "base64url"));
  const isSigned = verify(
    "sha256",
    Buffer.from(`${header}.${claims}`),
    github.appKeys.publicKey,
    Buffer.from(signature, "base64url"),
  );
  // Its clock is a minute behind ours.
  const now = Date.now() / 1000 - 60;
  if (!isSigned || iss !== "17" || iat > now || exp <= now || exp > now + 600)
    return { status: 401, body: { message: "A JSON web token could not be decoded" } };
  if (route === `GET /repos/${REPOSITORY}/installation`) return { body: { id: 5 } };
  if (route !== "POST /app/installations/5/access_tokens")
    return { status: 404, body: { message: "Not Found" } };
  github.appTokens.push(`ghs_${randomUUID()}`);
  return { status: 201, body: { token: github.appTokens.at(-1) } };
}

/** Stands in for one repository on GitHub, with a straight history on main. `intercept` works as Linear's does. */
export async function fakeGithub(firstConfig = "prompt: one") {
  const github = {
    commits: [],
    pulls: [],
    closed: [],
    statuses: [],
    comments: [],
    appTokens: [],
    /** Whose token it is. That of Actions is a bot's, and may not ask. */
    user: { login: "github-actions[bot]", type: "Bot" },
    /** By number, the commit that an open pull request is at. */
    heads: {},
    hasCommit: (sha) => indexOf(sha) >= 0,
    intercept: (_route, run) => run(),
  };
  const commit = (files) => {
    const sha = createHash("sha1").update(`commit ${github.commits.length}`).digest("hex");
    github.commits.push({ sha, files: { ...github.commits.at(-1)?.files, ...files } });
    return sha;
  };
  const indexOf = (sha) => github.commits.findIndex((one) => one.sha === sha);
  commit(firstConfig ? { [CONFIG_FILE]: firstConfig } : {});

  const routes = {
    "GET /branches/main": () => ({ body: { name: "main" } }),
    "GET /user": () =>
      github.user.type === "Bot"
        ? { status: 403, body: { message: "Resource not accessible by integration" } }
        : { body: github.user },
    "GET /pulls/(\\d+)": ([number]) =>
      github.heads[number] && { body: { head: { sha: github.heads[number] } } },
    // The list has no `merged`, only `merged_at`.
    "GET /pulls": (_, query) => {
      const asked = ["state", "sort", "direction"].map((name) => query.get(name)).join(" ");
      if (asked !== "closed updated desc") return { status: 422, body: { message: "Validation Failed" } };
      const listed = github.closed.filter(({ base }) => base.ref === query.get("base"));
      return paged(
        listed.toReversed().map(({ merged: _merged, ...pull }) => ({ ...pull, updated_at: pull.merged_at })),
        query,
      );
    },
    "GET /pulls/(\\d+)/files": ([number], query) =>
      paged(
        github.pulls[number - 1].map((filename) => ({ filename })),
        query,
      ),
    "GET /contents/(.+)": ([path], query) => {
      const text = github.commits[indexOf(query.get("ref"))]?.files[decodeURIComponent(path)];
      return text === undefined
        ? null
        : { body: { encoding: "base64", content: Buffer.from(text).toString("base64") } };
    },
    "GET /git/commits/(\\w+)": ([sha]) => ({
      body: { parents: [{ sha: github.commits[indexOf(sha) - 1].sha }] },
    }),
    "GET /compare/(\\w+)\\.\\.\\.(\\w+)": ([base, head]) => ({
      body: { status: indexOf(head) > indexOf(base) ? "ahead" : "behind" },
    }),
    "POST /statuses/(\\w+)": ([sha], _, status) => {
      const isValid =
        ["pending", "success", "failure", "error"].includes(status.state) && status.description.length <= 140;
      if (!isValid || !github.hasCommit(sha)) return { status: 422, body: { message: "Validation Failed" } };
      github.statuses.push({ sha, ...status });
      return { status: 201, body: status };
    },
    "GET /issues/(\\d+)/comments": ([number], query) =>
      paged(
        github.comments.filter((one) => one.number === Number(number)),
        query,
      ),
    "POST /issues/(\\d+)/comments": ([number], _, { body }) => {
      if (body.length > 65_536) return { status: 422, body: { message: "Body is too long" } };
      const id = Date.now() + github.comments.length;
      github.comments.push({ id, number: Number(number), body, user: github.user });
      return { status: 201, body: github.comments.at(-1) };
    },
    "PATCH /issues/comments/(\\d+)": ([id], _, { body }) => {
      const comment = github.comments.find((one) => one.id === Number(id));
      return comment && { body: Object.assign(comment, { body }) };
    },
  };
  const { url } = await localServer(({ method, url: target, headers }, body) => {
    if (/\/installation/.test(target)) return answerApp(github, `${method} ${target}`, headers.authorization);
    if (![TOKEN, ...github.appTokens].includes(headers.authorization.slice("Bearer ".length)))
      return { status: 401, body: { message: "Bad credentials" } };
    if (headers["x-github-api-version"] !== "2022-11-28")
      return { status: 400, body: { message: "Pin the version" } };
    const { pathname, searchParams } = new URL(target, "http://github");
    const route = `${method} ${pathname.replace(`/repos/${REPOSITORY}`, "")}`;
    return github.intercept(route, () => {
      const [match, handle] =
        Object.entries(routes)
          .map(([form, own]) => [new RegExp(`^${form}$`).exec(route), own])
          .find(([found]) => found) ?? [];
      return (
        handle?.(match.slice(1), searchParams, body && JSON.parse(body)) ?? {
          status: 404,
          body: { message: "Not Found" },
        }
      );
    });
  });

  return Object.assign(github, {
    routes,
    /** The variables with which a command finds it. */
    env: { GITHUB_TOKEN: TOKEN, GITHUB_REPOSITORY: REPOSITORY, GITHUB_API_URL: url },
    configFor: (agent) => ({
      token: TOKEN,
      webhookSecret: SECRET,
      apiUrl: url,
      agents: [
        {
          name: "support",
          repository: REPOSITORY,
          configFile: CONFIG_FILE,
          policy: { step: { minDuration: "0s" } },
          ...agent,
        },
      ],
    }),
    /** The config of an App that is installed on the repository. */
    appConfig(agent) {
      github.appKeys ??= generateKeyPairSync("rsa", { modulusLength: 2048 });
      const privateKey = github.appKeys.privateKey.export({ type: "pkcs1", format: "pem" });
      return { ...github.configFor(agent), token: undefined, app: { id: 17, privateKey } };
    },
    /** Merges a pull request, and returns the event that GitHub would send. */
    merge(files, extra) {
      const base = github.commits.at(-1).sha;
      const number = github.pulls.push(Object.keys(files));
      const pull = {
        number,
        title: `Change ${number}`,
        html_url: `https://github.com/${REPOSITORY}/pull/${number}`,
        user: { login: "release-bot" },
        labels: [],
        base: { ref: "main", sha: base },
        merged: true,
        merged_at: `2026-01-01T10:${String(number).padStart(2, "0")}:00Z`,
        merge_commit_sha: commit(files),
      };
      if (extra?.merged !== false) github.closed.push({ ...pull, ...extra });
      return { action: "closed", repository: { full_name: REPOSITORY }, pull_request: { ...pull, ...extra } };
    },
    async deliver(server, event, headers) {
      const body = typeof event === "string" ? event : JSON.stringify(event, null, 1);
      const response = await fetch(`${server.url}/v1/github/webhook`, {
        method: "POST",
        body,
        headers: {
          "content-type": "application/json",
          "x-github-event": "pull_request",
          "x-github-delivery": randomUUID(),
          "x-hub-signature-256": `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`,
          ...headers,
        },
      });
      return response.status;
    },
  });
}
