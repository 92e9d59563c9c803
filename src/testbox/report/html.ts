import type { CaseResult, ReplayedCase } from "../../core/prove/replay/decide-replay.ts";
import { counted } from "../../core/text/excerpts.ts";
import type { Detail, Observation, Outcome } from "../checks/observation.ts";
import type { CheckEvidence, Evidence, Problem } from "../evidence.ts";
import { STYLE } from "./html-style.ts";
import { type Html, html } from "./html-template.ts";
import {
  describeBefore,
  describeConnections,
  describeRun,
  headlineOf,
  OUTCOME_WORDS,
  seconds,
  troubledChecks,
  warningsOf,
} from "./words.ts";

const LOG_LINES_ON_TOP = 12;
const DETAILS_SHOWN_OPEN = 3;
const CASES_SHOWN_OPEN = 8;

/** The report: one file that holds its pictures, runs no script and loads nothing. */
export function evidenceHtml(evidence: Evidence): string {
  const { verdict, problems, checks, manifest } = evidence;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Testbox · ${headlineOf(evidence)}</title>
${STYLE}
<header class="${verdict}">
  <h1>${headlineOf(evidence)}</h1>
  <p class="muted">${manifest} · ${describeRun(evidence)}</p>
  ${problems.map(problemOnTop)}
  ${troubledChecks(evidence).map(troubleOnTop)}
  ${warningsOf(evidence).map((warning) => html`<p class="warning">${warning}</p>`)}
</header>
<main>
  <section><h2>Checks</h2><table>${checks.map(checkRow)}</table></section>
  ${checks.map(checkSection)}
  ${setupSection(evidence)}
</main>
</html>
`.markup;
}

function badge(outcome: Outcome): Html {
  return html`<span class="badge ${outcome}">${OUTCOME_WORDS[outcome]}</span>`;
}

function problemOnTop({ message, log }: Problem): Html {
  const tail = log.split("\n").slice(-LOG_LINES_ON_TOP).join("\n");
  return html`<div class="trouble"><strong>${message}</strong>${log && html`<pre>${tail}</pre>`}</div>`;
}

function troubleOnTop({ outcome, number, claim, seen }: CheckEvidence): Html {
  return html`<div class="trouble">${badge(outcome)} <a href="#check-${number}"><strong>${number}. ${claim}</strong></a>
    <p>${seen}</p></div>`;
}

function checkRow(check: CheckEvidence): Html {
  const { outcome, number, claim } = check;
  return html`<tr><td>${badge(outcome)}</td><td><a href="#check-${number}">${number}. ${claim}</a></td>
    <td class="muted">${describeBefore(check)}</td></tr>`;
}

function checkSection(check: CheckEvidence): Html {
  const { outcome, number, claim, kind, action, expected, ms, before, replay } = check;
  const title = html`<h2>${badge(outcome)} ${number}. ${claim}</h2>`;
  if (kind === "manual")
    return html`<section id="check-${number}">${title}<p>No command can check it: ${action}</p></section>`;
  const sides = before
    ? html`<div class="sides">
        <div><h3>Before: ${badge(before.outcome)}</h3>${observed(before)}</div>
        <div><h3>After: ${badge(outcome)}</h3>${observed(check)}</div>
      </div>`
    : observed(check);
  return html`<section id="check-${number}">${title}
    <p class="muted">${kind}: ${action} · ${seconds(ms)}</p>
    <p>Expected: ${expected}</p>
    ${sides}${replay && caseTables(replay.cases)}
  </section>`;
}

function observed({ seen, details, log, screenshot }: Observation): Html {
  const picture =
    screenshot && html`<img alt="A screenshot of the page" src="data:image/png;base64,${screenshot}">`;
  const figure = ({ title, text }: Detail): Html =>
    html`<figure><figcaption>${title}</figcaption><pre>${text || "(nothing)"}</pre></figure>`;
  const rest = details.slice(DETAILS_SHOWN_OPEN);
  return html`<p>${seen}</p>${picture}${details.slice(0, DETAILS_SHOWN_OPEN).map(figure)}
    ${rest.length > 0 && html`<details><summary>${rest.length} more</summary>${rest.map(figure)}</details>`}
    ${log && figure({ title: "The service's log", text: log })}`;
}

function caseTables(cases: ReplayedCase[]): Html {
  const result = (one: CaseResult | null): string | number | null =>
    one && (one.kind === "scored" ? Number(one.score.toFixed(2)) : one.why);
  const row = ({ id, category, before, after, atLeast }: ReplayedCase): Html =>
    html`<tr><td>${id}</td><td>${category}</td><td>${result(before)}</td><td>${result(after)}</td><td>${atLeast}</td></tr>`;
  const tableOf = (some: ReplayedCase[]): Html =>
    html`<table><tr><th>Case</th><th>Category</th><th>Before</th><th>After</th><th>At least</th></tr>${some.map(row)}</table>`;
  const rest = cases.slice(CASES_SHOWN_OPEN);
  return html`<h3>Cases, worst first</h3>${tableOf(cases.slice(0, CASES_SHOWN_OPEN))}
    ${rest.length > 0 && html`<details><summary>${counted(rest.length, "more case")}</summary>${tableOf(rest)}</details>`}`;
}

function setupSection({ started, audit, problems, against }: Evidence): Html {
  const connections = [
    ...(audit.kind === "audited" ? [] : [`Not audited: ${audit.why}.`]),
    ...describeConnections(audit),
  ];
  const logs = [
    ...problems,
    ...(against?.problem
      ? [{ ...against.problem, message: `At ${against.ref}, ${against.problem.message}` }]
      : []),
  ];
  return html`<section><h2>How the testbox was started</h2>
    <ul>${started.map(({ name, how, ms }) => html`<li><strong>${name}</strong>: ${how}. Ready in ${seconds(ms)}</li>`)}</ul>
    <h3>What the services connected to</h3>
    <ul>${(connections.length > 0 ? connections : ["Nothing."]).map((line) => html`<li>${line}</li>`)}</ul>
    ${logs.map(({ message, log }) => log && html`<figure><figcaption>${message}</figcaption><pre>${log}</pre></figure>`)}
  </section>`;
}
