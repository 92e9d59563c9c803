// JSON.parse rounds a number of more than 15 digits, such as an order's id, and turns 1.10 into 1.1. In a transcript
// that would change what was sent, so such a number is first wrapped in an object that holds its digits as text.

const DIGITS_KEY = "(exact number)";

const MAY_HAVE_LONG_NUMBER = /[:,[]\s*-?[\d.]{16}/;
const ESCAPE_QUOTE_OR_LONG_NUMBER = /\\.|"|(?<![\d.eE+-])-?\d[\d.eE+-]{15,}/g;
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** The same JSON, with each number that parsing would change wrapped for {@link exactNumberIn}. */
export function wrapNumbers(json: string): string {
  return wrap(json, ESCAPE_QUOTE_OR_NUMBER);
}

/** The same for long numbers alone, which bounds how much a large text can grow. */
export function wrapLongNumbers(json: string): string {
  return MAY_HAVE_LONG_NUMBER.test(json) ? wrap(json, ESCAPE_QUOTE_OR_LONG_NUMBER) : json;
}

function wrap(json: string, tokens: RegExp): string {
  let isInString = false;
  return json.replace(tokens, (token) => {
    if (token === '"') isInString = !isInString;
    const wouldChange = !isInString && NUMBER.test(token) && String(Number(token)) !== token;
    return wouldChange ? JSON.stringify({ [DIGITS_KEY]: token }) : token;
  });
}

/** The digits of a wrapped number, or null for any other value. */
export function exactNumberIn(value: unknown): string | null {
  const digits: unknown = Object(value)[DIGITS_KEY];
  const isWrapped =
    typeof digits === "string" && NUMBER.test(digits) && Object.keys(Object(value)).length === 1;
  return isWrapped ? digits : null;
}
