import { QUICK } from "./api.ts";

export const SHADOW_FIRST = { ...QUICK, steps: ["shadow", 50, 100] };

let made = 0;

/** Pairs of v1 and v2, one subject each. `halves` gives more fields for the baseline's half and the canary's. */
export function pairsOf(count, halves = () => []) {
  return Array.from({ length: count }, (_, index) => {
    const pair = `p${++made}`;
    const [baseline, canary] = halves(index);
    const subject = `user-${pair}`;
    return [
      { id: `${pair}-b`, variant: "v1", subject, pair, ...baseline },
      { id: `${pair}-c`, variant: "v2", subject, pair, shadow: true, ...canary },
    ];
  });
}

/** `scoresAt` gives the baseline's score and the canary's. One that is undefined is not sent. */
export function scoresOfPairs(pairs, scoresAt, extra = {}) {
  return pairs.flatMap((halves, index) =>
    halves.flatMap(({ id }, side) => {
      const score = scoresAt(index)[side];
      return score === undefined ? [] : { interactionId: id, score, ...extra };
    }),
  );
}

export async function sendPairs(server, pairs, scoresAt) {
  await server.interactions(pairs.flat());
  await server.scores(scoresOfPairs(pairs, scoresAt));
}

export const AS_GOOD = (index) => [3 + (index % 2), 3 + (index % 2)];
export const WORSE = (index) => [3 + (index % 2), 2 + (index % 3)];
