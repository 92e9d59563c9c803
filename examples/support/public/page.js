const { items } = await (await fetch("/matches")).json();

const heading = document.createElement("h1");
heading.textContent = "Matched articles";
const list = document.createElement("ul");
for (const { article, latencyMs } of items) {
  const row = document.createElement("li");
  row.textContent = `${article ?? "No article"}: ${latencyMs} ms`;
  list.append(row);
}

const form = document.createElement("form");
form.innerHTML = '<label>Question <input name="question"></label> <button>Ask</button> <output></output>';
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = JSON.stringify({ messages: [{ role: "user", content: form.question.value }] });
  const { content } = await (await fetch("/chat", { method: "POST", body })).json();
  form.querySelector("output").textContent = content;
});
document.querySelector("main").append(heading, list, form);
