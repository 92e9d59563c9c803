import picomatch from "picomatch";

/**
 * Matches what any of the globs matches, less what those that begin with `!` exclude. With only such
 * globs, it matches everything else. picomatch alone would take `!a` as one more way to match.
 */
export function matchGlobs(globs: string[], options?: { dot: boolean }): (text: string) => boolean {
  const compile = (glob: string): ((text: string) => boolean) => picomatch(glob, options);
  const includes = globs.filter((glob) => !glob.startsWith("!")).map(compile);
  const narrowings = globs.filter((glob) => glob.startsWith("!")).map(compile);
  return (text) => {
    const isIncluded = includes.length === 0 || includes.some((matches) => matches(text));
    return isIncluded && narrowings.every((allows) => allows(text));
  };
}
