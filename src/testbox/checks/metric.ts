import { waitUntil } from "../../local/wait-until.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import { getFollowing, isSuccess } from "../running/http.ts";
import type { Testbox } from "../running/testbox.ts";
import { failed, type Observation } from "./observation.ts";

const SAMPLE = /^([A-Za-z_:][\w:]*)\s*(?:\{((?:[^"}]|"(?:[^"\\]|\\.)*")*)\})?\s*(\S+)/;
const LABEL = /(\w+)\s*=\s*"((?:[^"\\]|\\.)*)"/g;
/** Keeps a rise of 0.3 from rounding to under 0.3. */
const SLACK = 1e-9;

/** The sum of the samples that match, and their lines. */
interface Sample {
  value: number;
  lines: string[];
}

type Scrape = ({ kind: "read" } & Sample) | { kind: "unread"; why: string };

/** Reads Prometheus's text format. A counter with labels has no sample until it is first raised, which is 0. */
function readSample(exposition: string, name: string, labels: Record<string, string>): Sample {
  const sample: Sample = { value: 0, lines: [] };
  for (const line of exposition.split("\n").filter((one) => one.startsWith(name))) {
    const [, ownName, ownLabels = "", value] = SAMPLE.exec(line) ?? [];
    const own = new Map(
      [...ownLabels.matchAll(LABEL)].map(([, key, text = ""]) => [key, text.replace(/\\(["\\])/g, "$1")]),
    );
    if (ownName !== name || Object.entries(labels).some(([key, text]) => own.get(key) !== text)) continue;
    sample.value += Number(value);
    sample.lines.push(line);
  }
  return sample;
}

/** Takes the first sample, and returns the check itself, which takes the second. */
export async function prepareMetricCheck(
  { action, expect, timeoutMs }: CheckOf<"metric">,
  { runtime }: Testbox,
  signal: AbortSignal,
): Promise<() => Promise<Observation>> {
  const { service, path, name, labels } = action;
  const scrape = async (): Promise<Scrape> => {
    const answer = await getFollowing({ url: `${runtime.aliases[service]}${path}`, timeoutMs, signal });
    if (answer.kind === "none") return { kind: "unread", why: `${path} did not answer: ${answer.why}.` };
    if (!isSuccess(answer.status)) return { kind: "unread", why: `${path} answered ${answer.status}.` };
    return { kind: "read", ...readSample(answer.body, name, labels) };
  };
  const first = await scrape();

  return async () => {
    if (first.kind === "unread") return failed(first.why);
    const leastRise = typeof expect.rises === "number" ? expect.rises - SLACK : 0;
    const hasRisen = (sample: Scrape): boolean =>
      sample.kind === "read" && sample.value - first.value > leastRise;
    const last = await waitUntil(scrape, hasRisen, { timeoutMs, signal });
    if (last.kind === "unread") return failed(last.why);
    if (last.lines.length === 0) return failed(`${path} has no such sample.`);
    const details = [
      { title: "Before the checks above", text: first.lines.join("\n") || "(no sample)" },
      { title: "After them", text: last.lines.join("\n") },
    ];
    return {
      outcome: hasRisen(last) ? "passed" : "failed",
      seen: `It went from ${first.value} to ${last.value}.`,
      details,
    };
  };
}
