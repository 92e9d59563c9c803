const encoder = new TextEncoder();
// Most keys fit here, so hashing them allocates nothing.
const scratch = new Uint8Array(1024);

/** MurmurHash3 (x86, 32 bits, seed 0) of the text's UTF-8 bytes. */
export function murmur3(text: string): number {
  const bytes = text.length * 3 <= scratch.length ? scratch : new Uint8Array(text.length * 3);
  const length = encoder.encodeInto(text, bytes).written;
  let hash = 0;
  let block = 0;
  for (let index = 0; index < length; index++) {
    block |= (bytes[index] as number) << ((index % 4) * 8);
    if (index % 4 === 3) {
      hash = (Math.imul(rotate(hash ^ scramble(block), 13), 5) + 0xe6546b64) | 0;
      block = 0;
    }
  }
  hash ^= scramble(block) ^ length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

function scramble(block: number): number {
  return Math.imul(rotate(Math.imul(block, 0xcc9e2d51), 15), 0x1b873593);
}

function rotate(value: number, bits: number): number {
  return (value << bits) | (value >>> (32 - bits));
}

/** A fixed place in [0, 1) for a key under a salt. */
export function position(salt: string, key: string): number {
  return murmur3(`${salt}:${key}`) / 2 ** 32;
}
