import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { messageOf, Refusal } from "../../core/refusal.ts";
import { MARK_VARIABLE } from "../../local/end-processes.ts";
import { basicVariables } from "../../local/environment.ts";
import { findProgram } from "../../local/find-program.ts";
import { loadOptional } from "../../local/optional-package.ts";
import type { Scratch } from "../../local/scratch.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const ON_MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
/** Chromium does not start unless its socket's path fits in 107 bytes, and adds 45 to its temporary folder's. */
const MAX_BROWSER_TMPDIR_BYTES = 62;

export interface LazyBrowser {
  /** Starts Chromium the first time, and again if it has died. */
  get(): Promise<Browser>;
  close(): Promise<void>;
}

export function lazyBrowser(scratch: Scratch): LazyBrowser {
  let browser: Browser | null = null;
  return {
    async get(): Promise<Browser> {
      if (!browser?.isConnected()) browser = await launch(scratch);
      return browser;
    },
    close: async () => browser?.close(),
  };
}

async function launch(scratch: Scratch): Promise<Browser> {
  const { chromium } = await loadOptional("playwright-core", "A page check", () => import("playwright-core"));
  const executablePath =
    findProgram(...NAMES) ?? [chromium.executablePath(), ON_MACOS].find((path) => existsSync(path));
  if (!executablePath) {
    throw new Refusal(
      "invalid",
      "A page check needs Chromium. Install it with `apt-get install chromium`, or `npx playwright-core install chromium`.",
    );
  }
  // Its files go in the scratch folder and it carries the mark, so that both go with the testbox.
  const home = join(scratch.folder, "browser");
  mkdirSync(home, { recursive: true });
  const launching = chromium.launchPersistentContext(join(home, "profile"), {
    executablePath,
    artifactsDir: join(home, "artifacts"),
    args: ["--disable-gpu", "--disable-quic"],
    env: {
      ...basicVariables(),
      HOME: home,
      TMPDIR: Buffer.byteLength(scratch.folder) > MAX_BROWSER_TMPDIR_BYTES ? "/tmp" : scratch.folder,
      [MARK_VARIABLE]: `${scratch.id}-browser`,
    },
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
  const context = await launching.catch((error: unknown) => {
    throw new Refusal("invalid", `Chromium did not start: ${messageOf(error)}`);
  });
  return context.browser() as Browser;
}
