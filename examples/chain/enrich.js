import pg from "pg";
import { serve } from "./http.js";

const SIGNALS = { greeting: /\bhello\b/i, question: /\?/ };

const database = new pg.Pool({ connectionString: process.env.DATABASE_URL });
let enriched = 0;

serve({
  "/ready": () => database.query("select from messages limit 0").then(() => "ready"),
  "/metrics": () => `messages_enriched_total ${enriched}\n`,
  "/enrich": async ({ text }, post) => {
    const signals = Object.keys(SIGNALS).filter((name) => SIGNALS[name].test(text));
    await database.query("insert into messages (text, signals) values ($1, $2)", [text, signals]);
    enriched++;
    console.log(`Enriched a message with [${signals}]`);
    const { verdict } = await post(process.env.VERDICT_URL, { signals });
    return { signals, verdict };
  },
});
