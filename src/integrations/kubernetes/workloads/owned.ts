import type { KubeApi } from "../api.ts";
import {
  BUDGET,
  CONFIG_MAP,
  type Condition,
  DEPLOYMENT,
  HEALTH_CHECK,
  type Kind,
  type KubeObject,
  REVISION,
  SERVICE,
} from "../kinds.ts";
import { nameTaken } from "../problem.ts";
import { hasStatus } from "../request.ts";
import type { AgentRollout } from "../resource.ts";
import { budgetFor } from "./disruption-budget.ts";
import { healthCheckFor } from "./health-check.ts";
import {
  configMapsFor,
  deploymentFor,
  isOwnedBy,
  OWNER_LABEL,
  satisfies,
  serviceFor,
  TEAMS_OWN,
  VARIANT_LABEL,
} from "./manifests.ts";
import type { RecentLists } from "./recent-lists.ts";
import type { Definition } from "./variant.ts";

/** In the order in which a variant's objects are removed. */
const KINDS = [DEPLOYMENT, BUDGET, HEALTH_CHECK, SERVICE, CONFIG_MAP, REVISION];
/** Only GKE has the last, and a role that names neither must not keep a rollback from being applied. */
const OPTIONAL_KINDS: Kind[] = [BUDGET, HEALTH_CHECK];

interface Deployment extends KubeObject {
  spec: { replicas: number };
  status?: { replicas?: number; availableReplicas?: number; conditions?: Condition[] };
}

/** The objects that a resource owns, as they were read at the start of the pass. Nothing else is ever changed. */
export interface OwnedObjects {
  definition(variant: string): Definition | undefined;
  /** Each variant's `spec.replicas`. */
  sizes: Map<string, number>;
  pods(variant: string): number;
  /** Pods that are available behind a Service of ours. */
  ready(variant: string): number;
  /** Why the cluster refuses to make its pods, as a quota or a security level can. */
  creationFailure(variant: string): string | undefined;
  /** Creates an object, or patches ours to match. */
  ensure(kind: Kind, wanted: KubeObject, options?: { dryRun: boolean }): Promise<void>;
  run(variant: string, definition: Definition, replicas: number): Promise<void>;
  /** Removes the workloads of variants that are not running, and the definitions of those not remembered. */
  prune(running: string[], remembered: string[]): Promise<void>;
}

interface ObjectSources {
  api: KubeApi;
  resource: AgentRollout;
  recentLists: RecentLists;
}

function variantOf({ metadata }: KubeObject): string {
  return metadata.labels?.[VARIANT_LABEL] ?? "";
}

export async function readOwnedObjects(sources: ObjectSources): Promise<OwnedObjects> {
  const { api, resource, recentLists } = sources;
  const { namespace, name } = resource.metadata;
  const listOf = (kind: Kind, selector = `${OWNER_LABEL}=${name}`): Promise<KubeObject[] | null> =>
    api.list(kind, namespace, selector).catch((error: unknown) => {
      if (OPTIONAL_KINDS.includes(kind) && hasStatus(error, 403, 404)) return null;
      throw error;
    });
  recentLists.dropIfStale();
  const [budgets, ...lists] = await Promise.all([
    recentLists.get("the team's budgets", () => listOf(BUDGET, TEAMS_OWN)),
    ...KINDS.map((kind) =>
      kind === DEPLOYMENT ? listOf(kind) : recentLists.get(kind.kind, () => listOf(kind)),
    ),
  ]);
  return ownedObjects(sources, lists, budgets);
}

/** For a resource that has not begun. If an object is there after all, making it again finds that out. */
export function noOwnedObjects(sources: ObjectSources): OwnedObjects {
  return ownedObjects(sources, [], null);
}

/** `lists` is in the order of `KINDS`, with null for a kind that cannot be read. `budgets` are the team's own. */
function ownedObjects(
  { api, resource, recentLists }: ObjectSources,
  lists: (KubeObject[] | null)[],
  budgets: KubeObject[] | null,
): OwnedObjects {
  const { namespace } = resource.metadata;
  const hasHealthChecks = lists[KINDS.indexOf(HEALTH_CHECK)] !== null;
  const ownedOfKind = (kind: Kind): KubeObject[] =>
    lists[KINDS.indexOf(kind)]?.filter((one) => isOwnedBy(one, resource)) ?? [];
  const findOwned = (kind: Kind, variant: string): KubeObject | undefined =>
    ownedOfKind(kind).find((one) => variantOf(one) === variant);
  const deploymentOf = (variant: string): Deployment | undefined =>
    findOwned(DEPLOYMENT, variant) as Deployment | undefined;

  const ensure: OwnedObjects["ensure"] = async (kind, wanted, options) => {
    const { name } = wanted.metadata;
    let existing = ownedOfKind(kind).find(({ metadata }) => metadata.name === name) ?? null;
    try {
      if (!existing) {
        const made = await api.create(kind, wanted, options);
        if (!options?.dryRun) recentLists.noteCreated(kind.kind, made);
        return;
      }
    } catch (error) {
      recentLists.forget();
      existing = hasStatus(error, 409) ? await api.find(kind, namespace, name) : null;
      if (!existing) throw error;
      if (!isOwnedBy(existing, resource)) throw nameTaken(kind.kind, name);
    }
    if (options?.dryRun || kind === REVISION || satisfies(existing, wanted)) return;
    const { resourceVersion } = existing.metadata;
    recentLists.forget();
    await api.merge(kind, { ...wanted, metadata: { ...wanted.metadata, resourceVersion } });
  };
  const remove = (kind: Kind, object: KubeObject): Promise<unknown> => {
    recentLists.forget();
    return api.remove(kind, object);
  };

  return {
    definition: (variant) => findOwned(REVISION, variant)?.data as Definition | undefined,
    sizes: new Map(
      (ownedOfKind(DEPLOYMENT) as Deployment[]).map((one) => [variantOf(one), one.spec.replicas]),
    ),
    pods: (variant) => deploymentOf(variant)?.status?.replicas ?? 0,
    ready(variant: string): number {
      const deployment = findOwned(SERVICE, variant) && deploymentOf(variant);
      return deployment ? Math.min(deployment.spec.replicas, deployment.status?.availableReplicas ?? 0) : 0;
    },
    creationFailure: (variant) =>
      deploymentOf(variant)?.status?.conditions?.find(({ type }) => type === "ReplicaFailure")?.message,
    ensure,
    async run(variant: string, definition: Definition, replicas: number): Promise<void> {
      for (const copy of configMapsFor(resource, variant, definition)) await ensure(CONFIG_MAP, copy);
      await ensure(SERVICE, serviceFor(resource, variant, definition));
      await ensure(DEPLOYMENT, deploymentFor(resource, variant, definition, replicas));
      if (hasHealthChecks) await ensure(HEALTH_CHECK, healthCheckFor(resource, variant, definition));
      const budget = budgets && budgetFor(resource, variant, definition, budgets);
      const ownBudget = findOwned(BUDGET, variant);
      if (budget) await ensure(BUDGET, budget);
      else if (ownBudget) await remove(BUDGET, ownBudget);
    },
    async prune(running: string[], remembered: string[]): Promise<void> {
      for (const kind of KINDS) {
        const kept = kind === REVISION ? [...running, ...remembered] : running;
        for (const object of ownedOfKind(kind))
          if (!kept.includes(variantOf(object))) await remove(kind, object);
      }
    },
  };
}
