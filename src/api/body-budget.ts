import type { FastifyInstance, FastifyRequest } from "fastify";
import { type BodySize, MAX_VALUES } from "../core/parsing/values.ts";
import { Refusal } from "../core/refusal.ts";

declare module "fastify" {
  interface FastifyRequest {
    /** Reserves memory for the body until it is answered, or throws a refusal. Call it before parsing. */
    admit(size: BodySize): void;
  }
}

const BYTES_PER_VALUE = 64;

/** A body this small is always admitted, so that large ones cannot block an operator's abort. */
const ALWAYS_ADMITTED = 2000;

/** Bounds the memory that parsed bodies take, all together. */
export function limitBodies(app: FastifyInstance): void {
  const weights = new WeakMap<FastifyRequest, number>();
  let reserved = 0;
  app.decorateRequest("admit", function admit(this: FastifyRequest, { bytes, values }: BodySize) {
    if (values > MAX_VALUES)
      throw new Refusal("too-large", `The body holds over ${MAX_VALUES} values. Send smaller batches.`);
    const weight = values + Math.ceil(bytes / BYTES_PER_VALUE);
    if (weight <= ALWAYS_ADMITTED) return;
    if (reserved > 0 && reserved + weight > MAX_VALUES)
      throw new Refusal("busy", "Too many large bodies are being worked on. Try again.");
    weights.set(this, weight);
    reserved += weight;
  });
  app.addHook("onSend", async (request) => {
    reserved -= weights.get(request) ?? 0;
    weights.delete(request);
  });
}
