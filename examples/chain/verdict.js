import { serve } from "./http.js";

serve({
  "/verdict": ({ signals }) => ({ verdict: signals.length > 0 ? `Reply to the ${signals[0]}` : "File it" }),
});
