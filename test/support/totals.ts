import { getRollout } from "../../src/store/rollouts.ts";
import { openStore } from "../../src/store/store.ts";
import { loadWindowState } from "../../src/store/windows.ts";
import { silent } from "./database.ts";

/** The totals of a rollout's last window, as they are stored. */
export async function totalsOf({ database }, { id }) {
  const store = await openStore(database, silent);
  try {
    return (await store.read(async (db) => loadWindowState(db, await getRollout(db, id)))).totals;
  } finally {
    await store.close();
  }
}
