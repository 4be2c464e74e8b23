// A long table can be searched and sorted. The page is whole without this.
for (const table of document.querySelectorAll("section table")) {
  const body = table.tBodies[0], rows = [...body.rows];
  if (rows.length <= 20 || !rows[0].cells[0].matches(".text")) continue;

  const search = Object.assign(document.createElement("input"), { type: "search", placeholder: "Find by name" });
  search.setAttribute("aria-label", search.placeholder);
  search.addEventListener("input", () => {
    for (const row of rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(search.value.toLowerCase());
  });
  table.parentNode.before(search);
  table.parentNode.classList.toggle("long", rows.length > 60);

  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, place) => {
    if (heading.matches(".date")) return;
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    const isText = heading.matches(".text, .note, .flag, .grade");
    const text = row => row.cells[place].textContent;
    const number = row => (text(row).trim() ? parseFloat(text(row).replace(/[,<]/g, "")) : -Number.MAX_VALUE);
    const order = (a, b) => (isText ? text(a).localeCompare(text(b), undefined, { numeric: true }) : number(a) - number(b));
    button.addEventListener("click", () => {
      const rising = heading.ariaSort ? heading.ariaSort === "descending" : isText;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = rising ? "ascending" : "descending";
      body.append(...rows.sort((a, b) => (rising ? order(a, b) : order(b, a))));
    });
  });
}
