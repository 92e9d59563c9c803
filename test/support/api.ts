import { expect } from "vitest";

export const AGENT = "support";

/** The default rule with no minimum time for a step. */
export const QUICK = { step: { minDuration: "0s" } };

let made = 0;

/** Stand-alone scores for a variant, one subject each, that cycle through `values`. */
export function scoresOf(variant, values, count = 200, extra = {}) {
  return Array.from({ length: count }, (_, index) => {
    const id = `i${++made}`;
    return {
      interactionId: id,
      variant,
      subject: `user-${id}`,
      score: values[index % values.length],
      ...extra,
    };
  });
}

export function repliesOf(variant, count, extra = () => ({})) {
  return Array.from({ length: count }, (_, index) => {
    const id = `i${++made}`;
    return { id, variant, subject: `user-${id}`, ...extra(index) };
  });
}

/** The HTTP API of a running server, for one agent. */
export function apiAt(url, { token, agent = AGENT } = {}) {
  const call = async (method, path, body) => {
    const response = await fetch(url + path, {
      method,
      headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const isJson = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  };
  const ok = async (method, path, body) => {
    const answer = await call(method, path, body);
    expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300);
    return answer.body;
  };
  const base = `/v1/agents/${agent}`;
  const send = (route) => async (records) => {
    const total = { accepted: 0, duplicates: 0, rejected: [] };
    for (let start = 0; start < records.length; start += 1000) {
      const receipt = await ok("POST", `${base}/${route}`, records.slice(start, start + 1000));
      if (records.length <= 1000) return receipt;
      total.accepted += receipt.accepted;
    }
    return total;
  };

  const api = {
    url,
    base,
    call,
    get: (path) => ok("GET", path),
    post: (path, body) => ok("POST", path, body),
    start: (id, extra) =>
      ok("POST", `${base}/rollouts`, { canary: { id }, baseline: { id: "v1" }, policy: QUICK, ...extra }),
    act: ({ id }, action, note) => ok("POST", `/v1/rollouts/${id}/${action}`, { note }),
    scores: send("scores"),
    interactions: send("interactions"),
    split: () => ok("GET", `${base}/split`),
    rollout: ({ id }) => ok("GET", `/v1/rollouts/${id}`),
    decisions: async ({ id }) => (await ok("GET", `/v1/rollouts/${id}/decisions`)).items,
    kinds: async (rollout) => (await api.decisions(rollout)).map(({ kind }) => kind),
    /** Waits until the rollout matches, and returns it. */
    async until(rollout, shape) {
      let seen = null;
      await expect.poll(async () => (seen = await api.rollout(rollout))).toMatchObject(shape);
      return seen;
    },
    /** The rollout once the loop has done all that its evidence calls for. */
    async settled(rollout) {
      let seen = null;
      const isBusy = ({ reason, waitingFor }) =>
        reason.code === "deciding" || (waitingFor?.what === "time" && waitingFor.seconds < 10);
      const look = async () => {
        seen = await api.rollout(rollout);
        return isBusy(seen);
      };
      await expect.poll(look).toBe(false);
      return seen;
    },
    /** Scores that clearly pass a step, or clearly fail one. */
    sendGood: ({ baseline, canary }) =>
      api.scores([...scoresOf(baseline.id, [3, 4]), ...scoresOf(canary.id, [3, 4])]),
    sendBad: ({ baseline, canary }) =>
      api.scores([...scoresOf(baseline.id, [3, 4]), ...scoresOf(canary.id, [1, 2, 3])]),
    async pass(rollout, steps = 1) {
      for (let step = 1; step < steps; step++) await api.pass(rollout);
      await api.sendGood(await api.rollout(rollout));
      return api.settled(rollout);
    },
    async fail(rollout) {
      await api.sendBad(await api.rollout(rollout));
      return api.until(rollout, { phase: "aborted" });
    },
  };
  return api;
}
