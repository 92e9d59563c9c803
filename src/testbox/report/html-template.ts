const ESCAPES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

export interface Html {
  markup: string;
}

type Content = Html | string | number | null | undefined | false | Content[];

/** A template in which every text is escaped. Only what another such template made goes in as markup. */
export function html(parts: TemplateStringsArray, ...contents: Content[]): Html {
  return { markup: parts.map((part, index) => part + toMarkup(contents[index])).join("") };
}

function toMarkup(content: Content): string {
  if (Array.isArray(content)) return content.map(toMarkup).join("");
  if (content === null || content === undefined || content === false) return "";
  if (typeof content === "object") return content.markup;
  return String(content).replace(/[&<>"']/g, (character) => String(ESCAPES[character]));
}
