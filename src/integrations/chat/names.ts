import { createHash } from "node:crypto";
import type { Store } from "../../store/store.ts";
import { storedValue } from "../../store/stored-values.ts";
import { type DestinationConfig, defaultName } from "./config.ts";

// Waiting alerts and threads belong to a destination's name. One that the config does not name must
// keep the name that it first got, wherever it later stands in the list.

/** A lock's name. No agent can have it, so it blocks no agent's transaction. */
const LOCK = "(chat)";

interface KnownDestination {
  name: string;
  /** Digests, since a webhook's URL is a secret. */
  address: string;
  audience: string;
}

const knownDestinations = storedValue<KnownDestination[]>("chat-destinations");

export function keepDestinationNames(store: Store, chat: DestinationConfig[]): Promise<DestinationConfig[]> {
  if (chat.length === 0) return Promise.resolve(chat);
  return store.transaction([LOCK], async ({ db }) => {
    const known = (await knownDestinations.get(db)) ?? [];
    const named = known.length === 0 ? chat : nameDestinations(chat, known);
    // A name that has left the config may still have alerts waiting, so it is not given out again.
    const gone = known.filter(({ name }) => !named.some((one) => one.name === name));
    await knownDestinations.set(db, [...named.map(fingerprint), ...gone]);
    return named;
  });
}

function nameDestinations(chat: DestinationConfig[], known: KnownDestination[]): DestinationConfig[] {
  const names = chat.map(({ name, isNamed }) => (isNamed ? name : undefined));
  const current = chat.map(fingerprint);
  const unclaimed = (): KnownDestination[] => known.filter(({ name }) => !names.includes(name));
  const claim = (find: (entry: KnownDestination) => KnownDestination | undefined): void => {
    for (const [index, entry] of current.entries()) names[index] ??= find(entry)?.name;
  };

  claim((entry) =>
    unclaimed().find(({ address, audience }) => address === entry.address && audience === entry.audience),
  );
  claim((entry) => unclaimed().find(({ address }) => address === entry.address));
  // A lone new address in the place of a lone old one, for the same alerts, is a URL that was corrected or rotated.
  claim((entry) => {
    const before = unclaimed().filter(({ audience }) => audience === entry.audience);
    const now = current.filter(({ audience }, index) => audience === entry.audience && !names[index]);
    return before.length === 1 && now.length === 1 ? before[0] : undefined;
  });

  const taken = new Set([...names, ...known.map(({ name }) => name)]);
  return chat.map((destination, index) => {
    let name = names[index];
    for (let earlier = 0; name === undefined; earlier++) {
      const candidate = defaultName(destination.kind, earlier);
      if (!taken.has(candidate)) name = candidate;
    }
    taken.add(name);
    return { ...destination, name };
  });
}

function fingerprint(destination: DestinationConfig): KnownDestination {
  const { name, kind, agents, events } = destination;
  const digest = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex");
  return { name, address: digest([kind, placeOf(destination)]), audience: digest([kind, agents, events]) };
}

function placeOf(destination: DestinationConfig): unknown {
  if (destination.kind === "slack-bot") return [destination.apiUrl, destination.channel];
  return destination.kind === "pagerduty" ? destination.routingKey : destination.url;
}
