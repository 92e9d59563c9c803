import { serve } from "./http.js";

const PAGE = `<title>Intake</title>
<input placeholder="Message"> <button>Send</button> <output></output>
<script>
  const [input, button, output] = document.querySelectorAll("input, button, output");
  button.onclick = async () => {
    const response = await fetch("/messages", { method: "POST", body: JSON.stringify({ text: input.value }) });
    output.textContent = (await response.json()).verdict;
  };
</script>`;

serve({
  "/": () => PAGE,
  "/messages": ({ text }, post) => post(process.env.ENRICH_URL, { text }),
});
