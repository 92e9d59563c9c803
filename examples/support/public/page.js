const { items } = await (await fetch("/matches")).json();

const heading = document.createElement("h1");
heading.textContent = "Matched articles";
const list = document.createElement("ul");
for (const { article, latencyMs } of items) {
  const row = document.createElement("li");
  row.textContent = `${article ?? "No article"}: ${latencyMs} ms`;
  list.append(row);
}
document.querySelector("main").append(heading, list);
