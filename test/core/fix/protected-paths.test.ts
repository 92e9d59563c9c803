import { expect, it } from "vitest";
import { findProtectedChange, matchProtectedPaths } from "../../../src/core/fix/protected-paths.ts";

it.each([
  ".env",
  "a/b/.env.local",
  ".ENV",
  ".envs/live/db",
  ".github/workflows/ci.yml",
  ".GitHub",
  "autofix.yaml",
  "ops/iam/admin.json",
  "main.iam.tf",
  "aws/trust-policy.json",
])("%s is protected, whatever `protect` says", (path) =>
  expect(matchProtectedPaths([`!${path}`, "other"])(path)).toBe(true),
);

it.each(["src/environment.ts", "src/diameter.ts", "src/miami.ts", "src/retry-policy.ts", "docs/github.md"])(
  "%s is not",
  (path) => expect(matchProtectedPaths([])(path)).toBe(false),
);

it.each(["infra/**", "infra", "infra/", "/infra", "./infra/**", "Infra/*", "infra\\**", "*.tf", "**/*.tf"])(
  "%s covers infra/live/main.tf",
  (pattern) => {
    const isProtected = matchProtectedPaths([pattern]);
    expect([isProtected("infra/live/main.tf"), isProtected("src/main.ts")]).toEqual([true, false]);
  },
);

it("a pattern with ! takes away from the others, and alone protects everything else", () => {
  const paths = ["infra/main.tf", "infra/notes.md", "src/a.ts"];
  expect(paths.filter(matchProtectedPaths(["!*.md", "infra"]))).toEqual(["infra/main.tf"]);
  expect(paths.filter(matchProtectedPaths(["!src"]))).toEqual(["infra/main.tf", "infra/notes.md"]);
});

const verdictOn = (text) =>
  findProtectedChange([{ path: "src/data", texts: ["", text], linkTarget: null }], []);

it.each([
  '{"Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}',
  "Statement:\n  - Action: ['*']\n    Effect: Allow\n",
  'policy = "{\\"Effect\\":\\"Allow\\",\\"Principal\\":\\"*\\"}"',
  'resource "aws_iam_role_policy_attachment" "admin" {}',
  "role.addToPolicy(new PolicyStatement({ actions }));",
  'bindings:\n- role: roles/owner\n  members: ["allUsers"]',
  'resource "azurerm_role_assignment" "owner" {}',
  "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding",
])("%s is an IAM policy", (text) => expect(verdictOn(text)).toContain("holds an IAM policy"));

it("code that only uses such words is none", () => {
  expect(verdictOn('useEffect(() => allow({ action: "save", role: "user" }));')).toBeNull();
});
