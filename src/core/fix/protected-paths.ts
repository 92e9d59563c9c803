import { posix } from "node:path";
import picomatch from "picomatch";

const BUILT_IN = [".env*", "/.github", "/autofix.yaml"];
/** A list of the variables to set, which is meant to be committed, and which nothing loads. */
const ENV_TEMPLATE = /^(?:[^./][^/]*\/)*\.env(\.\w+)?\.(example|sample|template)$/i;

/** A folder or a file with `iam` as a word of its name, and policies by their usual names. */
const IAM_PATH = /(^|[/_.-])iam([/_.-]|$)|(trust|assume[_-]?role|bucket|role)[_.-]?policy[^/]*$/i;

/** Each is a list of patterns that one kind of policy has all of. */
const IAM_CONTENTS: RegExp[][] = [
  // AWS, in JSON, YAML, HCL or code.
  [/\bEffect\\?["']?\s*[:=]\s*\\?["']?(Allow|Deny)\b/i, /\b(Not)?(Actions?|Principal)\\?["']?\s*[:=]/i],
  [/AWS::IAM::|\baws_iam_\w+|\baws[-_.]iam\b|\bPolicyStatement\s*\(/],
  // Google Cloud.
  [/\bgoogle_\w+_iam_(policy|binding|member|custom_role)\b|\bIAMPolicy(Member)?\b/],
  [/\broles\/[a-z][\w.]+/, /\bmembers?["']?\s*[:=]/],
  // Azure.
  [/\bazurerm_role_(assignment|definition)\b|Microsoft\.Authorization\/role/],
  // Kubernetes.
  [/rbac\.authorization\.k8s\.io/, /\bkind["']?\s*:\s*["']?(Cluster)?Role/],
];

/** A path that a change adds, edits or deletes. A rename is a deletion and an addition. */
export interface TouchedFile {
  path: string;
  /** What it held before and after, as far as that is known. */
  texts: string[];
  /** Where it leads, if it is a link. */
  linkTarget: string | null;
}

/**
 * As in .gitignore, a pattern covers all that is under it, one without a slash matches at any depth, and one that
 * begins with `!` excludes. Case is ignored, as it is on some file systems.
 */
function matchPaths(patterns: string[]): (path: string) => boolean {
  const compile = (pattern: string): string[] => {
    const written = pattern.replaceAll("\\", "/").replace(/\/+$/, "");
    const glob = written.includes("/") ? written.replace(/^\.?\//, "") : `**/${written}`;
    return glob ? [glob, `${glob}/**`] : [];
  };
  const options = { dot: true, nocase: true };
  const included = patterns.filter((pattern) => !pattern.startsWith("!")).flatMap(compile);
  const excluded = patterns
    .filter((pattern) => pattern.startsWith("!"))
    .flatMap((one) => compile(one.slice(1)));
  const hasOnlyExclusions = included.length === 0 && excluded.length > 0;
  const isIncluded = picomatch(hasOnlyExclusions ? ["**"] : included, options);
  const isExcluded = picomatch(excluded, options);
  return (path) => isIncluded(path) && !isExcluded(path);
}

/** `protect` adds to the built-in paths, and can take none of them away. */
export function matchProtectedPaths(protect: string[]): (path: string) => boolean {
  const isBuiltIn = matchPaths(BUILT_IN);
  const isListed = matchPaths(protect);
  return (path) => (isBuiltIn(path) && !ENV_TEMPLATE.test(path)) || IAM_PATH.test(path) || isListed(path);
}

/** The path in the repository that a link leads to, or null if it leads out. */
export function resolveLink(path: string, target: string): string | null {
  const resolved = posix.join(posix.dirname(path), target);
  return posix.isAbsolute(target) || resolved === ".." || resolved.startsWith("../") ? null : resolved;
}

/** Says what a change touches that autofix must not, if anything. */
export function findProtectedChange(files: TouchedFile[], protect: string[]): string | null {
  const isProtected = matchProtectedPaths(protect);
  for (const { path, texts, linkTarget } of files) {
    if (isProtected(path)) return `It changes ${path}, which is protected.`;
    const holdsPolicy = (text: string): boolean =>
      IAM_CONTENTS.some((patterns) => patterns.every((pattern) => pattern.test(text)));
    if (texts.some(holdsPolicy)) return `It changes ${path}, which holds an IAM policy.`;
    if (linkTarget === null) continue;
    const target = resolveLink(path, linkTarget);
    if (target === null || isProtected(target))
      return `It links ${path} to what is protected, or outside the repository.`;
  }
  return null;
}
