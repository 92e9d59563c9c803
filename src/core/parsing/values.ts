/** Two bytes of a body can become an object of sixty, so its values are counted before any is made. */
export const MAX_VALUES = 1_000_000;

export interface BodySize {
  bytes: number;
  values: number;
}

const [BACKSLASH, QUOTE, COMMA, BRACE, BRACKET] = Buffer.from('\\",{[');

/** At least as many as the JSON holds: its commas and opening brackets outside strings. */
export function countValues(json: Buffer): number {
  let count = 0;
  let inString = false;
  for (let index = 0; index < json.length && count <= MAX_VALUES; index++) {
    const byte = json[index];
    if (byte === BACKSLASH) index++;
    else if (byte === QUOTE) inString = !inString;
    else if (!inString && (byte === COMMA || byte === BRACE || byte === BRACKET)) count++;
  }
  return count;
}
