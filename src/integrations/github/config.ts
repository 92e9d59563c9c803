import { createPrivateKey } from "node:crypto";
import { z } from "zod";
import { policyOrName } from "../../core/decide/policy/shipped.ts";
import { agentName, globs, httpUrl, secret } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";

const githubAgent = section({
  name: agentName,
  repository: z.string().regex(/^[\w.-]+\/[\w.-]+$/, "must be owner/name"),
  branch: z.string().min(1).default("main"),
  /** Without one, merges start nothing, and the repository only gets the outcomes. */
  configFile: z
    .string()
    .min(1)
    .overwrite((path) => path.replace(/^\.?\//, ""))
    .optional(),
  paths: globs.optional(),
  label: z.string().min(1).optional(),
  policy: policyOrName.optional(),
});

const privateKey = z.string().transform((pem, context) => {
  try {
    // Some stores of secrets keep a key on one line.
    return createPrivateKey(pem.replaceAll("\\n", "\n"));
  } catch {
    context.addIssue({ code: "custom", message: "must be the text of the App's private key, in PEM" });
    return z.NEVER;
  }
});

const githubApp = section({ id: z.union([secret, z.int().transform(String)]), privateKey });

export const githubConfig = section({
  token: secret.optional(),
  app: githubApp.optional(),
  webhookSecret: z.string().min(1).optional(),
  apiUrl: httpUrl.default("https://api.github.com"),
  agents: z.array(githubAgent).min(1),
}).superRefine(({ token, app, webhookSecret, agents }, context) => {
  if (Boolean(token) === Boolean(app))
    context.addIssue({ code: "custom", message: "needs either a token or an app" });
  if (!webhookSecret && agents.some(({ configFile }) => configFile)) {
    context.addIssue({
      code: "custom",
      path: ["webhookSecret"],
      message: "is required when an agent has a configFile",
    });
  }
  const repeated = agents.findIndex(
    ({ name }, index) => agents.findIndex((other) => other.name === name) < index,
  );
  if (repeated >= 0)
    context.addIssue({ code: "custom", path: ["agents", repeated, "name"], message: "is used twice" });
});

export type GithubConfig = z.output<typeof githubConfig>;
export type GithubAgent = z.output<typeof githubAgent>;
export type GithubApp = z.output<typeof githubApp>;
