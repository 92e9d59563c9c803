import { readGroups, removeScratch } from "./scratch-folders.ts";

// The program that a scratch folder's watchdog runs once the owner has died.

const root = String(process.argv[2]);
await removeScratch(root, readGroups(root));
