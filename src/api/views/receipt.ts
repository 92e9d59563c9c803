import type { z } from "zod";
import type { Receipt } from "../../core/measure/evidence/receipt.ts";
import { viewUncounted } from "./records.ts";
import type { receiptView } from "./schemas.ts";

export function viewReceipt({
  accepted,
  duplicates,
  rejected,
  ...receipt
}: Receipt): z.output<typeof receiptView> {
  const uncounted = viewUncounted(receipt.uncounted);
  return { accepted, duplicates, rejected, ...(uncounted.length > 0 && { uncounted }) };
}
