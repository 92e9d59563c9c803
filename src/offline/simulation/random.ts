/** Uniform in [0, 1). */
export type Random = () => number;

/** SplitMix32: the same seed always gives the same numbers. */
export function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x85ebca6b) ^ 0x2545f491;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return mix(state) / 2 ** 32;
  };
}

function mix(state: number): number {
  let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
  return (mixed ^ (mixed >>> 15)) >>> 0;
}

/** Items laid out in `size` slots in proportion to their weights, so that a draw is one look-up. */
export function urn(weighted: [item: number, weight: number][], size: number): Float64Array {
  const total = weighted.reduce((sum, [, weight]) => sum + weight, 0);
  const slots = new Float64Array(size);
  let filled = 0;
  for (const [item, weight] of weighted) {
    const start = Math.round((filled / total) * size);
    filled += weight;
    slots.fill(item, start, Math.round((filled / total) * size));
  }
  return slots;
}

export function draw(slots: Float64Array, place: number): number {
  return slots[Math.floor(place * slots.length)] as number;
}

/** A number in [0, 1) that is fixed for one subject and one of its traits, and unrelated to any other. */
export function traitOf(seed: number, subject: number, trait: number): number {
  return mix(mix(seed ^ Math.imul(subject, 0x9e3779b9)) + Math.imul(trait, 0x85ebca6b)) / 2 ** 32;
}

export function pick<Item>(items: Item[], random: Random): Item {
  return items[Math.floor(random() * items.length)] as Item;
}

/** A whole number from `low` to `high`, with each doubling as likely as another. */
export function between(low: number, high: number, random: Random): number {
  return Math.round(low * (high / low) ** random());
}
