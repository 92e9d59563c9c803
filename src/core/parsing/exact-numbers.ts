// JSON.parse rounds a number of more than 15 digits, such as an order's id. In a transcript that would change
// what the agent said, so such a number is first wrapped in an object that holds its digits as text.

const DIGITS_KEY = "(exact number)";

const MAY_HAVE_LONG_NUMBER = /[:,[]\s*-?[\d.]{16}/;
const ESCAPE_QUOTE_OR_LONG_NUMBER = /\\.|"|(?<![\d.eE+-])-?\d[\d.eE+-]{15,}/g;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** The same JSON, with each number that parsing would change wrapped for {@link exactNumberIn}. */
export function wrapLongNumbers(json: string): string {
  if (!MAY_HAVE_LONG_NUMBER.test(json)) return json;
  let isInString = false;
  return json.replace(ESCAPE_QUOTE_OR_LONG_NUMBER, (token) => {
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
