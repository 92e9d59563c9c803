import { posix } from "node:path";
import type { BlamedFrame } from "../../core/fix/investigation.ts";
import type { StackFrame } from "../../core/fix/stack-frames.ts";

const LIBRARY =
  /\/(?:node_modules|site-packages|dist-packages|gems|vendor|pkg\/mod)\/((?:@[\w.-]+\/)?[\w.-]+)(?!.*\/node_modules\/)/;
/** With `-trimpath`, Go writes a dependency as its module and version, and its own library with no folder before it. */
const NOT_OWN =
  /^(node:)?internal\/.*js$|\/lib\/python[\d.]+\/|\/usr\/local\/go\/|@v\d+\.|^(runtime|net|os|io|sync|context|reflect|database|encoding)\/.*\.go$/;
const INSTALLED_PYTHON = /\/(?:site|dist)-packages\/([^/]+\/.+)/;
const BUILD_OUTPUT = /(^|\/)(dist|build|out|\.next|\.output)\/.*\.[cm]?js$/;
/** A bundler writes the whole program into a file that is named for its entry. */
const ENTRY_NAME = /^(index|main|server|app|bundle)\./;

export type MatchedFrame = Omit<BlamedFrame, "commit">;

/** The package that a frame is in, if it is not the program's own code. */
export function libraryOf({ path }: StackFrame): string | null {
  return LIBRARY.exec(`/${path}`)?.[1] ?? null;
}

/** How many names, from the end, two paths share. */
function sharedEnd(left: string, right: string): number {
  const [leftNames, rightNames] = [left.split("/").reverse(), right.split("/").reverse()];
  const firstDifference = leftNames.findIndex((name, index) => name !== rightNames[index]);
  return firstDifference < 0 ? leftNames.length : firstDifference;
}

function endsWithPath(path: string, end: string): boolean {
  return `/${path}`.endsWith(`/${end}`);
}

/** The one file whose path ends most like the frame's. Of several, one whose whole path fits wins. */
function closestFile(path: string, files: string[]): string | null {
  const fit = (file: string): number => sharedEnd(file, path) + (endsWithPath(path, file) ? 0.5 : 0);
  const name = posix.basename(path);
  const [best, second] = files
    .filter((file) => posix.basename(file) === name)
    .sort((left, right) => fit(right) - fit(left));
  return best && (!second || fit(best) > fit(second)) ? best : null;
}

/** A Python project is often installed as a package, and then runs from among its dependencies. */
function installedFile(path: string, files: string[]): string | null {
  const [, inPackage] = INSTALLED_PYTHON.exec(path) ?? [];
  if (!inPackage) return null;
  const isPackageOfItsOwn = (file: string): boolean =>
    !files.includes(`${file.slice(0, -inPackage.length)}__init__.py`);
  const found = files.filter((file) => endsWithPath(file, inPackage) && isPackageOfItsOwn(file));
  return found.length === 1 ? (found[0] ?? null) : null;
}

/** An image can put a folder anywhere, but a relative path, such as a Java package's, has no folders but the true ones. */
function sourceFile(path: string, files: string[]): string | null {
  const file = closestFile(path, files);
  if (!file || path.startsWith("/")) return file;
  return endsWithPath(file, path) || endsWithPath(path, file) || sharedEnd(file, path) > 2 ? file : null;
}

/** What a JavaScript file was compiled from. */
function compiledFrom(path: string, files: string[]): string | null {
  const sources = [".$1ts", ".$1tsx", ".$1js"].map((ending) => path.replace(/\.([cm]?)js$/, ending));
  for (const source of sources) {
    const file = closestFile(source, files);
    if (file) return sharedEnd(file, source) === 1 && ENTRY_NAME.test(posix.basename(file)) ? null : file;
  }
  return null;
}

/** The repository's file that a frame is in. A compiled file's line is not its source's, so then there is none. */
export function matchFrame(frame: StackFrame, files: string[]): MatchedFrame | null {
  const { path, line } = frame;
  const installed = installedFile(path, files);
  if (installed) return { file: installed, line };
  if (libraryOf(frame) || NOT_OWN.test(path)) return null;
  const file = sourceFile(path, files);
  const isBuilt = BUILD_OUTPUT.test(path) && !(file?.includes("/") && endsWithPath(path, file));
  if (file && !isBuilt) return { file, line };
  const source = /\.[cm]?js$/.test(path) ? compiledFrom(path, files) : null;
  return source ? { file: source, line: null } : null;
}
