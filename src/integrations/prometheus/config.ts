import { z } from "zod";
import { httpUrl, secret } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";

const query = z.string().min(1).optional();
export const prometheusConfig = section({
  url: httpUrl,
  token: secret.optional(),
  alerts: query,
  resources: query,
});

export type PrometheusConfig = z.output<typeof prometheusConfig>;
