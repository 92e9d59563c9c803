import type { Service } from "../../manifest/manifest.ts";
import { FROM_MANIFEST, type PodSetting } from "./settings.ts";

// A consumer's fork would take the base's messages. Settings cannot tell a consumer from a producer, so both count.

const QUEUE_ADDRESSES = [
  /\b(amqps?|nats|kafka|pulsar(\+ssl)?|mqtts?|stomp|sb|sqs):\/\//i,
  /\bsqs\.[\w-]+\.amazonaws\.com/i,
  /\bprojects\/[\w-]+\/subscriptions\//i,
];
const QUEUE_WORD = "QUEUES?|BROKERS?|BOOTSTRAP_SERVERS|PUBSUB_SUBSCRIPTION";
const PRODUCT_SETTING =
  "(KAFKA|RABBITMQ|AMQP|NATS|SQS|PULSAR|TEMPORAL|BULL|SIDEKIQ)_(URL|URI|HOST|ADDRESS|TOPICS?)";
const QUEUE_VARIABLE = new RegExp(
  `(^|_)(${QUEUE_WORD}|${PRODUCT_SETTING})(_(URL|URI|HOST|NAME|ADDRESS))?$`,
  "i",
);

/** A cache to most services, and a queue to most workers. */
const REDIS_ADDRESS = /\b(rediss?|valkeys?):\/\//i;
const REDIS_VARIABLE = /(REDIS|VALKEY)_(URL|URI|HOST|ADDR|ADDRESS)$/i;
/** Under `shares`, for a queue that no setting names. */
const ANY_QUEUE = "queue";

/**
 * The names, as `shares` takes them, of the settings that lead to a queue of the base. A worker is a workload that no
 * Service leads to, and that therefore fetches its work from somewhere.
 */
export function findSharedQueues(
  settings: PodSetting[],
  { env, shares = [] }: Service,
  base: Record<string, string>,
  isWorker: boolean,
): string[] {
  const isOfBase = ({ name, origin }: PodSetting): boolean => {
    const own = env[name];
    return origin !== FROM_MANIFEST || (typeof own === "object" && Object.hasOwn(base, own.alias));
  };
  const names = settings
    .filter((setting) => isOfBase(setting) && namesQueue(setting, isWorker))
    .map(({ name }) => name);
  return [...new Set(names)].filter((name) => !shares.includes(name));
}

/** Whether the manifest says where a worker's work comes from. A private database alone does not. */
export function accountsForQueue(settings: PodSetting[], { shares = [] }: Service): boolean {
  const isStated = ({ name, origin }: PodSetting): boolean =>
    origin === FROM_MANIFEST || shares.includes(name);
  return shares.includes(ANY_QUEUE) || settings.some((one) => isStated(one) && namesQueue(one, true));
}

function namesQueue({ kind, name, value }: PodSetting, isOfWorker: boolean): boolean {
  if (QUEUE_ADDRESSES.some((pattern) => pattern.test(value))) return true;
  if (isOfWorker && REDIS_ADDRESS.test(value)) return true;
  if (kind !== "variable" || /^(\d*|true|false)$/i.test(value)) return false;
  return QUEUE_VARIABLE.test(name) || (isOfWorker && REDIS_VARIABLE.test(name));
}
