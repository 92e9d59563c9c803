import { html } from "./html-template.ts";

export const STYLE = html`<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif;
  --line: light-dark(#dfe3e8, #323a45); --muted: light-dark(#58616e, #a0aab8);
  color: light-dark(#1a1f26, #e6e9ee); background: light-dark(#f5f6f8, #111418) }
body { max-width: 68rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere }
.proved, .passed { --tone: light-dark(#14692f, #6bd28c) }
.failed { --tone: light-dark(#b01e22, #ff9490) }
.unclear, .could-not-run, .warning { --tone: light-dark(#7d5200, #edc05c) }
.manual { --tone: light-dark(#1859c4, #86b5ff) }
header, section { background: light-dark(#fff, #1a1f26); border: 1px solid var(--line); border-radius: 8px;
  padding: 0.8rem 1.1rem; margin-bottom: 0.8rem }
header { border-left: 6px solid var(--tone) }
h1 { font-size: 1.5rem; margin: 0; color: var(--tone) }
h2 { font-size: 1.05rem; margin: 0 0 0.3rem }
h3 { font-size: 0.95rem; margin: 0.6rem 0 0.2rem }
p, ul { margin: 0.3rem 0 }
a { color: inherit }
.badge { color: var(--tone); font-weight: 600; white-space: nowrap }
.warning { color: var(--tone) }
.muted, figcaption, th { color: var(--muted) }
.trouble { border-top: 1px solid var(--line); margin-top: 0.6rem; padding-top: 0.6rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: 0.25rem 0.8rem 0.25rem 0; border-top: 1px solid var(--line) }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)); gap: 0 1.2rem }
figure { margin: 0.5rem 0 }
pre { margin: 0.1rem 0; padding: 0.5rem; white-space: pre-wrap; font-size: 0.85rem; border-radius: 4px;
  background: light-dark(#f5f6f8, #111418) }
img { max-width: min(100%, 40rem); border: 1px solid var(--line) }
summary { cursor: pointer }
</style>`;
