import { isUtf8 } from "node:buffer";
import type { Secret } from "../../../core/text/secrets.ts";

// A file of settings, a connection string or a header holds values that a service can print alone.
const VALUES_INSIDE = [
  // A shorter value is a common word. One with ; or & in it may be one value, or several.
  /[=:]\s*["']?([^\s"',\p{Cc}\uFFFD]{8,})/gu,
  /[=:]\s*["']?([^\s"',;&=\p{Cc}\uFFFD]{8,})/gu,
  /(?:password|passwd|pwd|secret|token|key)["']?\s*[=:]\s*["']?([^\s"',;&]+)/gi,
  /\b(?:bearer|basic|token) +(\S{8,})/gi,
];

/** What to hide of a Kubernetes Secret. One that is no text, such as a key store, can be printed only in an encoding. */
export function secretsOf(values: Record<string, Buffer>, description: string): Secret[] {
  return Object.entries(values).flatMap(([key, bytes]) => {
    const text = bytes.toString();
    const whole = isUtf8(bytes) ? [text.trim()] : [bytes.toString("base64"), bytes.toString("hex")];
    const inside = VALUES_INSIDE.flatMap((pattern) => [...text.matchAll(pattern)]).map(([, value]) =>
      String(value),
    );
    return [...new Set([...whole, ...inside])].map((value) => ({
      value,
      label: `(${key} of ${description})`,
    }));
  });
}
