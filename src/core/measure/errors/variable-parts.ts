const MONTH =
  "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|(?:Nov|Dec)(?:ember)?|Oct(?:ober)?)";
const WEEKDAY = "(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?";
const DAY = "\\d{1,2}(?:st|nd|rd|th)?";
const YEAR = "(?:,? \\d{4})?";
const TIME_OF_DAY =
  "(?:,? (?:at )?\\d{1,2}:\\d\\d(?::\\d\\d)?(?: ?[AP]M)?(?: (?:UTC|GMT|[A-Z]{1,2}[SD]?T))?)?";
const DATE_IN_WORDS = new RegExp(
  `\\b(?:${WEEKDAY},? +)?(?:${MONTH} +${DAY}|${DAY} ${MONTH})\\b${YEAR}${TIME_OF_DAY}${YEAR}\\b`,
  "g",
);

/** A dotted name is a host if it ends in a well-known domain or a country's. Otherwise it may be code, or a file. */
const DOMAIN =
  "com|net|org|edu|gov|io|ai|cloud|internal|local|svc|[\\w-]+\\.info|[\\w-]+\\.(?![jt]s|py|r[bs]|go|md|sh|cs|db|id|to|at|on)[a-z]{2}";
const HOST = new RegExp(
  `(?<![\\w.-])(?!java\\.)(?:[\\w-]+\\.){1,8}(?:${DOMAIN})(?!\\.?[\\w-])(?::\\d+)?`,
  "g",
);

/** With a port, any other is a host too, unless it is a source file with its line. */
const HOST_AND_PORT =
  /(?<![\w.-])(?:[a-z0-9-]+\.){1,8}(?!(?:[cm]?[jt]sx?|py|r[bs]|go|cs|cc|cpp|java|kt|php|sh|json|ya?ml):)[a-z]{2,12}:\d{2,5}\b/g;

/** These follow "user" without being a user's name. */
const NOT_A_NAME =
  "id|name|input|message|token|role|data|type|agent|account|record|profile|request|session|with|in|is|not";
const BEFORE_A_NAME = [
  "\\b(?:for|by|as|invalid|unknown|illegal) (?:user|role) +",
  "\\buser(?:name)?=",
  "\\bpassword for (?=\\S+ from)",
].join("|");
const NAME = "[\\p{L}\\p{N}_][\\p{L}\\p{N}_.@-]*";
const USER = new RegExp(`(?<=${BEFORE_A_NAME})(?!(?:${NOT_A_NAME})\\b)${NAME}`, "giu");

/** Providers echo a wrong key with only its middle hidden. */
const KEY =
  /\b(?:sk|pk|rk|xox[a-z]|gh[pousr]|lin_api)[-_][\w*-]{6,}|(?<![\w*-])[\w-]+\*{3,}[\w-]*|(?<=\bBearer )[\w.~+/=-]{12,}/g;

/** In the order in which they are replaced. */
export const VARIABLE_PARTS: [pattern: RegExp, placeholder: string][] = [
  [/\b[a-z][a-z0-9+]{1,15}:\/\/[^\s"'<>)]+/gi, "<url>"],
  [/(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+/g, "<email>"],
  [KEY, "<key>"],
  [USER, "<user>"],
  [DATE_IN_WORDS, "<time>"],
  [/\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi, "<id>"],
  [/\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?/g, "<time>"],
  [/\b\d{1,2}:\d\d:\d\d(?:\.\d+)?\b(?!:)|\b(?:\d+[hm]){1,2}[\d.]+s\b/g, "<time>"],
  [
    /(?<![\w.-])<?\d+(?:\.\d+)? ?(?:ms|s|secs?|(?:milli)?seconds?|minutes?)\b|(?<![\w:.])\d\d:\d\d(?![\w:])/g,
    "<time>",
  ],
  [/(?<![\w.-])\d+(?:\.\d+)? ?(?:[kKMGT]i?B|bytes?|(?<= )B)\b/g, "<size>"],
  [/<size> \(<size>\)/g, "<size>"],
  [HOST, "<address>"],
  [HOST_AND_PORT, "<address>"],
  [/\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?/g, "<address>"],
  [/(?<![\w:])\[?[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){1,7}:[0-9a-f]{1,4}\]?(?::\d+)?(?![\w:])/gi, "<address>"],
  [/(?<![\w>])(?:[a-z]:\\|~?\.{0,2}\/)[\w.@%+-][^\s"'<>),]*/gi, "<path>"],
  [/(?<![\w./-])[\w.-]+(?:\/[\w.-]+)+\.[a-z]{1,5}\b(?::\d+)*/gi, "<path>"],
];
