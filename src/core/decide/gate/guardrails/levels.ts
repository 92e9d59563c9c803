// A level is a whole number for the size of a value. It is 0 for zero, and each doubling is one level further from it.

/** The level of 1. Everything nearer to zero than its level 1 shares that one. */
const LEVEL_OF_ONE = 64;

export function levelOf(value: number): number {
  if (value === 0) return 0;
  return Math.sign(value) * Math.max(1, LEVEL_OF_ONE + Math.ceil(Math.log2(Math.abs(value))));
}

/** The lowest and the highest value of a level. */
export function boundsOf(level: number): { low: number; high: number } {
  if (level === 0) return { low: 0, high: 0 };
  const far = 2 ** (Math.abs(level) - LEVEL_OF_ONE);
  return level > 0 ? { low: far / 2, high: far } : { low: -far, high: -far / 2 };
}

/** Subjects with under 4 values, under 16, and so on. The more it has, the less a subject's average varies by chance. */
export const SIZE_CLASSES = [0, 1, 2, 3, 4];
/** Each class has about four times the values of the one before. */
export const LEVELS_PER_CLASS = 2;

export function sizeClassOf(values: number): number {
  return Math.min(SIZE_CLASSES.length - 1, Math.floor(Math.log2(values) / LEVELS_PER_CLASS));
}
