// The help articles behind the stand-ins for search and for the judge.

/** @typedef {{ id: string, title: string, steps: string }} Article */

/** @type {Article[]} */
const ARTICLES = [
  { id: "refund", title: "Refunds", steps: "Open the payment, choose Refund, and enter the amount." },
  {
    id: "password",
    title: "Passwords",
    steps: "Choose Forgot password when you sign in, and follow the emailed link.",
  },
  { id: "export", title: "Exports", steps: "Open Reports, choose Export, and pick CSV or PDF." },
  { id: "tax", title: "Tax rates", steps: "Open Settings, choose Tax, and add a rate for each region." },
  { id: "reminder", title: "Reminders", steps: "Open the invoice, choose Remind, and set how often." },
  { id: "currency", title: "Currencies", steps: "Open the client, choose Edit, and pick their currency." },
  { id: "logo", title: "Branding", steps: "Open Settings, choose Branding, and upload a PNG." },
  { id: "teammate", title: "Teams", steps: "Open Settings, choose Team, and send an invitation." },
  {
    id: "recurring",
    title: "Repeat invoices",
    steps: "Open the invoice, choose Repeat, and pick a schedule.",
  },
  {
    id: "cancel",
    title: "Ending a plan",
    steps: "Open Settings, choose Plan, and confirm that it should end.",
  },
];

/** @type {(question: string) => Article | null} */
export function findArticle(question) {
  return ARTICLES.find(({ id }) => question.toLowerCase().includes(id)) ?? null;
}
