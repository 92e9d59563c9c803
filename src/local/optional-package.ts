import { Refusal } from "../core/refusal.ts";

/** Loads one of the optional peer dependencies, which only some commands need and the server never does. */
export async function loadOptional<Module>(
  name: string,
  use: string,
  load: () => Promise<Module>,
): Promise<Module> {
  try {
    return await load();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new Refusal(
      "invalid",
      `${use} needs ${name}. Install it beside Scoregate: npm install --save-dev ${name}`,
    );
  }
}
