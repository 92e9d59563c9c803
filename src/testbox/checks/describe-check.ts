import { counted } from "../../core/text/excerpts.ts";
import type { CheckExpectation } from "../manifest/fields.ts";
import type { Check, CheckKind } from "../manifest/manifest.ts";
import { replayRule } from "../replay/rule.ts";
import { methodOf } from "./http.ts";
import { describeStep } from "./page-steps.ts";

/** A check as a line of the test plan. */
export interface PlannedCheck {
  number: number;
  claim: string;
  kind: CheckKind;
  /** What it does. */
  action: string;
  expected: string;
}

export function describeCheck(check: Check): PlannedCheck {
  const [action, expected] = actionAndExpected(check);
  const { number, claim, kind, through = [] } = check;
  return {
    number,
    claim,
    kind,
    action,
    expected: through.length > 0 ? `${expected}, through ${through.join(" and ")}` : expected,
  };
}

function actionAndExpected(check: Check): [action: string, expected: string] {
  const stated = [
    ...describeExpectation(check.expect),
    ...Object.values(check.keep).map((path) => `a value at ${path}`),
  ];
  switch (check.kind) {
    case "command":
      return [check.action, ["exit 0", ...stated].join(", ")];
    case "http":
      return [`${methodOf(check.action)} ${check.action.path} on ${check.action.service}`, stated.join(", ")];
    case "sql":
      return [`${check.action.query} on ${check.action.store}`, stated.join(", ")];
    case "log":
      return [`the log of ${check.action.service}`, stated.join(", ")];
    case "metric": {
      const { name, labels, service } = check.action;
      const pairs = Object.entries(labels).map(([key, value]) => `${key}="${value}"`);
      return [`${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} of ${service}`, stated.join(", ")];
    }
    case "page":
      return [
        `${check.action.path} of ${check.action.service}, in a browser${check.action.steps.map((step) => `, ${describeStep(step)}`).join("")}`,
        ["a page that is not blank", ...stated].join(", "),
      ];
    case "replay": {
      const { cases, path, service, judge = "the panel" } = check.action;
      const source = typeof cases === "string" ? cases : `the kept cases of ${cases.agent}`;
      const limit = Number(replayRule(check.action).maxDrop.toPrecision(6));
      return [
        `${source} to ${path} of ${service}, judged by ${judge}`,
        `a drop clearly under ${limit}, and no case under its atLeast`,
      ];
    }
    case "manual":
      return [check.action.why, "a person checks it"];
  }
}

function describeExpectation({ status, text, json, rows, rises }: CheckExpectation): string[] {
  const parts: string[] = [];
  if (status !== undefined) parts.push(`status ${status}`);
  if (text !== undefined) parts.push(`the text ${JSON.stringify(text)}`);
  if (json !== undefined) parts.push(`JSON with ${JSON.stringify(json)}`);
  if (rows !== undefined)
    parts.push(typeof rows === "number" ? counted(rows, "row") : `the rows ${JSON.stringify(rows)}`);
  if (rises !== undefined) parts.push(rises === true ? "a rise" : `a rise of ${rises} or more`);
  return parts;
}
