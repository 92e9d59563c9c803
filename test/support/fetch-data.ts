// `npm run fetch-data`: gets the outside data that is missing, from the repositories that publish it.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { dataPath, JUDGE_SCORES, LINEAR_SCHEMA } from "./data.ts";

const MODELS = [
  "gpt-4o-2024-11-20",
  "gpt-4o-2024-05-13",
  "gpt-4o-mini",
  "claude-3-5-sonnet-20240620",
  "claude-3-opus-20240229",
  "claude-3-sonnet-20240229",
  "claude-3-haiku-20240307",
  "gemini-1.5-pro",
  "gemini-1.5-flash",
  "meta-llama__Llama-3.3-70B-Instruct",
  "meta-llama__Llama-3.1-8B-Instruct",
  "Mistral-Nemo-Japanese-Instruct-2408-FP8",
  "Mistral-Nemo-Japanese-Instruct-2408-GPTQ-w4a16-gs128",
];
const JUDGES = ["tulu405", "llama33", "athenev2"];
const BENCHMARKS = {
  rakuda: "yuzuai__rakuda-questions",
  mtbench: "shisa-ai__ja-mt-bench-1shot",
  tengu: "lightblue__tengu_bench",
  elyza: "elyza__ELYZA-tasks-100",
};
const JUDGEMENTS = MODELS.flatMap((model) =>
  JUDGES.flatMap((judge) =>
    Object.entries(BENCHMARKS).map(([benchmark, folder]) => ({
      ...{ model, judge, benchmark },
      path: `data/judgements/judge_llmjudge-${judge}/${folder}/${model}.json`,
    })),
  ),
);

function writeJudgeScores(checkout, target) {
  const rows = JUDGEMENTS.flatMap(({ model, judge, benchmark, path }) => {
    const lines = readFileSync(join(checkout, path), "utf8").trim().split("\n");
    return lines.map((line, index) => {
      const { score, Category, category = Category } = JSON.parse(line);
      return {
        item_id: `${benchmark}-${String(index).padStart(3, "0")}`,
        model: model.replace("meta-llama__", ""),
        judge,
        category: category ? `${benchmark}/${category}` : benchmark,
        score,
      };
    });
  });
  writeFileSync(target, stringify(rows, { header: true }));
}

const copied = (path) => ({
  paths: [path],
  write: (checkout, target) => cpSync(join(checkout, path), target, { recursive: true }),
});

const ARGO_CRDS = ["rollout", "experiment", "analysis-run", "analysis-template", "cluster-analysis-template"];

const SOURCES = {
  [JUDGE_SCORES]: {
    repository: "shisa-ai/shaberi",
    commit: "f8cd7a0",
    paths: JUDGEMENTS.map(({ path }) => path),
    write: writeJudgeScores,
  },
  [LINEAR_SCHEMA]: {
    repository: "linear/linear",
    commit: "8335e09",
    ...copied("packages/sdk/src/schema.graphql"),
  },
  "gateway-api": {
    repository: "kubernetes-sigs/gateway-api",
    commit: "v1.5.1",
    ...copied("config/crd/standard"),
  },
  ...Object.fromEntries(
    ARGO_CRDS.map((name) => [
      `controllers/${name}-crd.yaml`,
      {
        repository: "argoproj/argo-rollouts",
        commit: "9f8d111d8",
        ...copied(`manifests/crds/${name}-crd.yaml`),
      },
    ]),
  ),
  "controllers/flagger-crd.yaml": {
    repository: "fluxcd/flagger",
    commit: "15bd6ad5",
    ...copied("artifacts/flagger/crd.yaml"),
  },
};

for (const [name, { repository, commit, paths, write }] of Object.entries(SOURCES)) {
  const target = dataPath(name);
  if (existsSync(target)) continue;
  const checkout = mkdtempSync(join(tmpdir(), "scoregate-data-"));
  const git = (...args) => execFileSync("git", args, { cwd: checkout, stdio: "inherit" });
  try {
    git("clone", "--quiet", "--filter=blob:none", "--no-checkout", `https://github.com/${repository}`, ".");
    git("sparse-checkout", "set", "--no-cone", ...paths.map((path) => `/${path}`));
    git("checkout", "--quiet", commit);
    mkdirSync(dirname(target), { recursive: true });
    write(checkout, target);
    console.log(`${target} is from ${repository} at ${commit}.`);
  } finally {
    rmSync(checkout, { recursive: true });
  }
}
