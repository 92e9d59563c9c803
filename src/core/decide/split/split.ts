import { type Attributes, type Audience, type AudienceGroup, groupOf } from "./audience.ts";
import { position } from "./hash.ts";
import { type Judging, judgeRate } from "./judging.ts";

export const ARMS = ["baseline", "canary"] as const;
export type Arm = (typeof ARMS)[number];
export type ByArm<Value> = Record<Arm, Value>;

export function byArm<Value>(make: (arm: Arm) => Value): ByArm<Value> {
  return { baseline: make("baseline"), canary: make("canary") };
}

export interface Variant<Config = unknown> {
  id: string;
  config?: Config;
}

/** All that is needed to assign a subject. */
export interface Split<Config = unknown> {
  agent: string;
  revision: number;
  baseline: Variant<Config>;
  canary: Variant<Config> | null;
  /** The canary's percentage of subjects. */
  weight: number;
  /** Fixed for a rollout, so a higher weight keeps the cohort and the next rollout draws another. */
  salt: string;
  sampling: ByArm<number>;
  audience?: Audience;
  /** In a shadow step there is no `canary`. This one answers a share of the requests again, unseen. */
  shadow?: { canary: Variant<Config>; rate: number };
  /** What each arm's pods report in place of a variant, where they cannot know it. */
  podLabels?: ByArm<string>;
  /** Added for clients, when the server has a panel of its own. */
  judging?: Judging;
}

export interface Assignment<Config = unknown> {
  variant: string;
  arm: Arm;
  config: Config | null;
  /** The share of this arm's interactions that should be judged. */
  sampleRate: number;
  /** Set while the rollout's policy has an audience. The reply's record must then repeat it. */
  audience?: AudienceGroup;
}

export function armAt(salt: string, weight: number, subject: string): Arm {
  return position(salt, subject) * 100 < weight ? "canary" : "baseline";
}

export function assign<Config>(
  split: Split<Config>,
  subject: string,
  attributes?: Attributes | null,
): Assignment<Config> {
  const audience = split.audience && groupOf(split.audience, attributes ?? {});
  const getsCanary = isDrawn(audience)
    ? armAt(split.salt, split.weight, subject) === "canary"
    : audience === "first";
  const canary = getsCanary ? split.canary : null;
  const arm = canary ? "canary" : "baseline";
  const { id, config = null } = canary ?? split.baseline;
  const assignment: Assignment<Config> = { variant: id, arm, config, sampleRate: split.sampling[arm] };
  if (audience) assignment.audience = audience;
  return assignment;
}

/** Whether a subject's arm was drawn at random, so that its replies are compared. */
export function isDrawn(audience: AudienceGroup | undefined): boolean {
  return audience === undefined || audience === "drawn";
}

/** The split for a caller that must keep everyone on the baseline. */
export function withoutCanary<Config>(split: Split<Config>): Split<Config> {
  return { ...split, canary: null, weight: 0, audience: undefined, shadow: undefined };
}

/** The arm of a variant, or of a pod's label, while the split has two. */
export function armOfVariant(split: Split, variant: string): Arm | undefined {
  if (!split.canary) return undefined;
  return ARMS.find((arm) => split[arm]?.id === variant || split.podLabels?.[arm] === variant);
}

/** Whether an interaction is in the judged sample. Every process gives the same answer. */
export function isSampled(interactionId: string, sampleRate: number): boolean {
  return position("sample", interactionId) < sampleRate;
}

/** Whether the server's panel will judge a reply, so that its transcript is worth sending. */
export function wantsTranscript(
  split: Split | null,
  { id, variant, model, pair }: { id: string; variant: string; model?: string; pair?: string },
): boolean {
  if (!split?.judging) return false;
  if (pair) return true;
  const arm = armOfVariant(split, variant);
  return isSampled(id, judgeRate(split.judging, arm ? split.sampling[arm] : null, model));
}
