"use strict";

// Numbers come before words, and empty cells last, whichever way a column is sorted.
function compare(a, b, sign) {
  const kind = (text) => (text === "" ? 2 : Number.isNaN(parseFloat(text)) ? 1 : 0);
  const byNumber = kind(a) === 0 && parseFloat(a) - parseFloat(b);
  return kind(a) - kind(b) || sign * (byNumber || a.localeCompare(b, "en", { numeric: true }));
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const text = (row) => row.cells[heading.cellIndex].textContent;
  body.append(...[...body.rows].sort((a, b) => compare(text(a), text(b), sign)));
}

function fit(table) {
  table.classList.remove("cards");
  table.style.whiteSpace = "nowrap";
  const overflow = table.offsetWidth / document.querySelector("main").clientWidth;
  table.style.whiteSpace = "";
  const box = table.parentElement;
  // Wrapped cells read well enough while they lose no more than a third of their width.
  table.classList.toggle("cards", overflow > 1.5 || box.scrollWidth > box.clientWidth);
}

for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.rows[0].cells];
  for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
  for (const cell of table.querySelectorAll("td")) {
    cell.dataset.name = headings[cell.cellIndex].textContent;
  }
  fit(table);
  addEventListener("resize", () => fit(table));
}

// A touch screen has no tooltips, so a mark's hint also goes under its figure.
for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector(".hints").addEventListener("pointerover", ({ target }) => {
    figure.querySelector("output").textContent = target.textContent;
  });
}
