import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { DAY } from "../../core/time/duration.ts";
import { cacheFolder } from "../../local/cache-folder.ts";
import type { Case } from "./cases.ts";

/** The base and the models behind an old commit drift, so its scores do not hold for long. */
const KEPT_MS = DAY;

const entries = z.record(z.string(), z.object({ score: z.number(), at: z.number() }));

/** One commit's scores under one judge. It holds hashes and numbers, and no one's words. */
export interface ScoreCache {
  get(one: Case): number | undefined;
  set(one: Case, score: number): void;
  save(): Promise<void>;
}

function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

/** A cache that cannot be read or written only costs time, so neither is an error. */
export async function openScoreCache(key: unknown): Promise<ScoreCache> {
  const folder = cacheFolder("replay");
  const file = join(folder, `${hashOf(key)}.json`);
  const now = Date.now();
  const stored = await readFile(file, "utf8")
    .then((text) => entries.parse(JSON.parse(text)))
    .catch(() => ({}));
  const scores = new Map(
    Object.entries<{ score: number; at: number }>(stored).filter(([, { at }]) => at > now - KEPT_MS),
  );
  const keyOf = ({ id, messages }: Case): string => hashOf([id, messages]);

  const write = async (): Promise<void> => {
    await mkdir(folder, { recursive: true });
    const temporary = join(folder, randomUUID());
    await writeFile(temporary, JSON.stringify(Object.fromEntries(scores)));
    await rename(temporary, file);
    for (const name of await readdir(folder)) {
      if ((await stat(join(folder, name))).mtimeMs < now - KEPT_MS) await rm(join(folder, name));
    }
  };
  return {
    get: (one) => scores.get(keyOf(one))?.score,
    set: (one, score) => void scores.set(keyOf(one), { score, at: now }),
    save: () => write().catch(() => {}),
  };
}
