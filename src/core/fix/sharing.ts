import { z } from "zod";
import { section } from "../parsing/issues.ts";

/** The `autofix` section of the server's config. */
export const autofixSharing = section({ shareTranscripts: z.boolean().default(false) });

export type AutofixSharing = z.output<typeof autofixSharing>;
