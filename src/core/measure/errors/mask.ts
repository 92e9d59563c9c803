import { VARIABLE_PARTS } from "./variable-parts.ts";

/** Only this much of a message is read, which also bounds the time that masking can take. */
const READ_LENGTH = 1000;
const TEMPLATE_LENGTH = 300;

/** Where a Node, Java or Python stack begins inside a message. */
const STACK_FRAME = /^[ \t]+(?:at |File ").*$/gm;

/** Text that leads up to a tool's name or an HTTP status, both of which tell one fault from another. */
const BEFORE_TOOL = /\b(?:tool|function)(?:[ _-]?(?:call|name|named))?["']?[ :=]{0,3}["'`]?$/i;
/** Text that leads up to a name from the program's own code. */
const BEFORE_CODE_NAME = /\b(?:reading|setting|attribute|constraint) $/;
const BEFORE_STATUS =
  /(?:^|\b(?:http(?:\/[\d.]+)?|status|code|error|with|returned|responded|got|received)|statuscode|_code)["']?[ :=([]{0,3}$/i;
const AFTER_STATUS = new RegExp(
  "^[ :)\\]]{1,3}(?:bad |unauthori|payment|forbidden|not |method|request|conflict|gone|payload|unprocess|" +
    "too many|internal|service|gateway|overloaded|client error|server error|status)",
  "i",
);
const AFTER_QUANTITY = /^ ?(?:sec|tokens?|items?|rows?)\b/i;

const QUOTED =
  /(?<![\p{L}\p{N}])(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'(?![\p{L}\p{N}])|`[^`]*`|“[^”]*”|‘[^’]*’)/gu;
const QUOTED_STATUS = /^.[45]\d\d(?: [A-Z][a-z]+){1,4}.$/;
/** Text that leads up to the message in a provider's JSON error. Any other JSON may be a user's input. */
const PROVIDER_ERROR =
  /(?:["']error["']: ?|Exception - |^[45]\d\d |Error code: [45]\d\d - )\{[^{}]*["']message["']: ?$/;
/** A label for what a model or a user said. "Failed to create completion:" is none, since a cause follows it. */
const SAID_LABEL =
  /\b(?:json|llm|model|raw) output|(?:^|[.,;:] |\b(?:from|for|invalid) )(?:completion|user input|user message)/;
/** What was said is quoted without quotes, so it runs to the end of the message. */
const SAID_TEXT = new RegExp(`(?<=${SAID_LABEL.source})(?::| (?=[{\`]))[\\s\\S]+`, "i");
/** Pydantic shows the value that it refused. */
const REFUSED_VALUE = /(?<=input_value=).*?(?=, input_type=|$)/gm;
const NUMBER = /(?<![\p{L}\p{N}_])-?\d+(?:[.,]\d+)*/gu;

/** A message with its variable parts replaced, so that the occurrences of one fault read alike. */
export function mask(message: string): string {
  let text = withoutStack(message)
    .replace(SAID_TEXT, ": <text>")
    .replace(REFUSED_VALUE, "<text>")
    .replace(QUOTED, maskQuoted);
  for (const [pattern, placeholder] of VARIABLE_PARTS) text = text.replace(pattern, placeholder);
  return text
    .replace(/\w[\w-]*/g, maskId)
    .replace(NUMBER, maskNumber)
    .replace(/(<\w+>)(?:, ?\1)+/g, "$1")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, TEMPLATE_LENGTH)
    .replace(/\p{Cs}/gu, "");
}

function withoutStack(message: string): string {
  const text = message.startsWith("Traceback (most recent call last)") ? errorOfTraceback(message) : message;
  return text.slice(0, READ_LENGTH).replace(STACK_FRAME, "");
}

/** A Python traceback's error follows its indented frames. Past its first line, only Pydantic's says what is wrong. */
function errorOfTraceback(traceback: string): string {
  const lastFrame = Math.max(0, traceback.lastIndexOf('\n  File "'));
  const rest = traceback.slice(lastFrame + 1);
  const error = rest.slice(rest.search(/\n\S/) + 1);
  const [firstLine = ""] = error.split("\n", 1);
  return /validation errors? for /.test(firstLine) ? error : firstLine;
}

function leadUp(text: string, offset: number): string {
  return text.slice(Math.max(0, offset - 24), offset);
}

function maskQuoted(quoted: string, offset: number, text: string): string {
  // A provider says what went wrong in its JSON's message, which is masked like any other.
  if (PROVIDER_ERROR.test(text.slice(0, offset))) {
    const said = quoted.slice(1, -1);
    // A gateway puts its provider's whole JSON error there.
    if (said.startsWith("{")) return `"${said.replace(/\\(.)/g, "$1").replace(QUOTED, maskQuoted)}"`;
    return `"${said.replaceAll("\\", "").replace(QUOTED, "<text>")}"`;
  }
  if (QUOTED_STATUS.test(quoted)) return quoted;
  const isName = /^.[\w.-]{1,64}.$/.test(quoted);
  const before = leadUp(text, offset);
  const isKey = /[{,] ?$/.test(before) && text[offset + quoted.length] === ":";
  const isErrorCode = /["'](?:type|code|status)["']: ?$/.test(before);
  const isKept = isKey || isErrorCode || BEFORE_TOOL.test(before) || BEFORE_CODE_NAME.test(before);
  return isName && isKept ? quoted : "<text>";
}

function maskId(word: string, offset: number, text: string): string {
  // Now and then a provider's random id, such as call_ and 24 characters, happens to hold no digit.
  const isRandom = /\d|[_-](?=[a-zA-Z]{20,}$)(?:[a-z]*[A-Z]){7}/.test(word);
  if (!isRandom || /^\d+[a-z]{0,3}$/i.test(word) || BEFORE_TOOL.test(leadUp(text, offset))) return word;
  // Short names such as utf8, S3 and sha256 are words, not ids.
  return /^[a-z]+-?\d$|^(?:sha|base|int|uint|float|utf-?)\d+$/i.test(word) ? word : "<id>";
}

function maskNumber(number: string, offset: number, text: string): string {
  if (!/^[45]\d\d$/.test(number)) return "<n>";
  const after = text.slice(offset + 3, offset + 24);
  const isStatus = BEFORE_STATUS.test(leadUp(text, offset)) || AFTER_STATUS.test(after);
  return isStatus && !AFTER_QUANTITY.test(after) ? number : "<n>";
}
