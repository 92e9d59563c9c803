import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CATEGORIES } from "../core/measure/judging/evaluation.ts";
import type { Rubrics } from "../core/measure/judging/prompts.ts";
import { suggest } from "../core/parsing/issues.ts";
import { messageOf, Refusal } from "../core/refusal.ts";

/** The shipped rubrics, and over them any `CATEGORY.md` in the user's folder. */
export function loadRubrics(folder: string | undefined): Rubrics {
  const shipped = fileURLToPath(new URL("../../rubrics", import.meta.url));
  return { ...readFolder(shipped), ...(folder && readFolder(folder)) } as Rubrics;
}

function readFolder(folder: string): Partial<Rubrics> {
  try {
    const files = readdirSync(folder).filter((name) => /^(?!readme\.)[^.].*\.md$/i.test(name));
    return Object.fromEntries(
      files.map((name) => {
        const category = name.slice(0, -3).toLowerCase().replace(/[ -]/g, "_");
        if (!CATEGORIES.some((one) => one === category))
          throw new Error(`${name} is named for no category. ${suggest(category, [...CATEGORIES])}`);
        const text = new TextDecoder().decode(readFileSync(join(folder, name))).trim();
        if (!text) throw new Error(`${name} is empty.`);
        return [category, text];
      }),
    );
  } catch (error) {
    throw new Refusal("invalid", `Cannot read the rubrics in ${folder}: ${messageOf(error)}`);
  }
}
