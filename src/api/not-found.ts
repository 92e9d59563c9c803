import { Refusal } from "../core/refusal.ts";
import { erasedIds } from "../store/erased.ts";
import { loadInteractions } from "../store/interactions.ts";
import type { Db } from "../store/schema.ts";

/** The refusal for an interaction or a transcript that is not there. `otherwise` says why, unless it was erased. */
export async function notFound(
  db: Db,
  { agent, id }: { agent: string; id: string },
  otherwise: string,
): Promise<Refusal> {
  const [stored] = await loadInteractions(db, [{ agent, id }]);
  const isErased = stored?.interaction.isErased ?? (await erasedIds(db, agent, [id])).has(id);
  return new Refusal("not-found", isErased ? "It was erased, with the rest of its user's data." : otherwise);
}
