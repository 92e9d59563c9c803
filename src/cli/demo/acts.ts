import type { PolicyFields } from "../../core/decide/policy/policy.ts";
import type { Source } from "../../core/decide/rollout/rollout.ts";
import type { Variant } from "../../core/decide/split/split.ts";

export const DEMO_AGENT = "support-agent";

/** A real variant's config names a model and a prompt. A simulated one says how the agent will behave. */
export interface Behaviour {
  /** The share of replies that are poor, in each category. */
  poor: { coding: number; research: number; conversation: number };
  /** The share of replies that fail in a tool call. */
  toolErrors: number;
  /** About how long a reply takes. */
  latencyMs: number;
}

const GOOD = { coding: 0.04, research: 0.04, conversation: 0.02 };

export const BASELINE: Required<Variant<Behaviour>> = {
  id: "v41",
  config: { poor: { coding: 0.25, research: 0.25, conversation: 0.2 }, toolErrors: 0, latencyMs: 30 },
};

export const ACTS: {
  story: string;
  canary: Variant<Behaviour>;
  source: Source;
  /** What it changes in the `try` policy. */
  policy?: PolicyFields;
}[] = [
  {
    story: "v42 has a better prompt.",
    canary: { id: "v42", config: { poor: GOOD, toolErrors: 0, latencyMs: 30 } },
    source: { commit: "3f9c2ab", title: "Ask for sources before answering" },
  },
  {
    story: "v43 moves to a cheaper model. It throws no errors, but its answers are worse.",
    canary: {
      id: "v43",
      config: { poor: { coding: 0.6, research: 0.75, conversation: 0.1 }, toolErrors: 0, latencyMs: 30 },
    },
    source: { commit: "8d41e07", title: "Switch to the small model" },
    // A category's guardrail would often come first, and this act shows the rule.
    policy: { guardrails: false },
  },
  {
    story: "v44 answers as well as v42, but one of its tools is broken.",
    canary: { id: "v44", config: { poor: GOOD, toolErrors: 0.4, latencyMs: 30 } },
    source: { commit: "c27b5d9", title: "Move order search to the new API" },
  },
  {
    story: "v45 answers as well too, but takes four times as long. This team lets that guardrail abort.",
    canary: { id: "v45", config: { poor: GOOD, toolErrors: 0, latencyMs: 120 } },
    source: { commit: "5e90a14", title: "Let the model think for longer" },
    policy: { guardrails: { metrics: { latencyMs: { maxRatio: 2, action: "abort" } } } },
  },
  {
    story:
      "v46 has a shorter prompt, and worse answers. This time a shadow step comes first, so no user meets it.",
    canary: {
      id: "v46",
      config: { poor: { coding: 0.7, research: 0.6, conversation: 0.5 }, toolErrors: 0, latencyMs: 30 },
    },
    source: { commit: "b7f03c2", title: "Cut the prompt by half" },
    policy: { steps: ["shadow", 10, 50, 100], guardrails: false },
  },
];
