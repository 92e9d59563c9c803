import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { findArticle } from "../../examples/support/stand-ins/articles.js";
import { localServer } from "./http.ts";
import { testRepository } from "./repository.ts";

const EXAMPLE = "examples/support";

/** The example service in a repository of its own, with its base running. */
export async function exampleRepository(moreFiles = {}) {
  const search = await localServer(({ url }) => ({
    body: { article: findArticle(new URL(url, "http://search").searchParams.get("q")) },
  }));
  const names = execFileSync("git", ["ls-files"], { cwd: EXAMPLE }).toString().trim().split("\n");
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(`${EXAMPLE}/${name}`, "utf8")]));
  return testRepository(
    { ...files, ".gitignore": "node_modules\n", ...moreFiles },
    { SEARCH_URL: search.url },
  );
}

export const GOOD_PROMPT_LINE = "Give the steps from the help article in full.\n";
