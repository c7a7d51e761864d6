const PAGE_ROWS = 8;
const listing = { split: null, rows: [], page: 0, column: null, descending: true };

function promptColumns(split) {
  const overTime = split.prompts.some((prompt) => prompt.lost != null);
  const change = (title, name, format) => ({
    title,
    value: (prompt) => prompt[name][1],
    cell: ({ [name]: [early, late] }) => [early != null && muted(`${format(early)} → `), format(late)],
  });
  const history = (prompt) => prompt.groups.length > 1 && sparkline(prompt.groups.map((number) => data.effective[number]), prompt.size);
  const label = (prompt) => data.labels[prompt.prompt];
  const step = (prompt) => data.steps[prompt.groups.at(-1)];
  return [
    { title: "Prompt", class: "left wide", value: label, cell: (prompt) => html("button", { title: label(prompt) }, label(prompt)) },
    { title: "Groups", value: (prompt) => prompt.groups.length, cell: (prompt) => whole(prompt.groups.length) },
    !overTime && split.points.length > 0 && { title: "Step", value: step, cell: (prompt) => whole(step(prompt)) },
    change("Accuracy", "accuracy", percent),
    change("Correct strategies", "correct_strategies", decimal),
    change("Largest share", "largest", percent),
    change("Effective strategies", "effective", decimal),
    overTime && { title: "Lost", value: (prompt) => prompt.lost, cell: (prompt) => html("b", {}, decimal(prompt.lost)) },
    overTime && { title: "Over steps", class: "left", cell: history },
  ].filter(Boolean);
}

function showPrompts(split) {
  Object.assign(listing, { split, columns: promptColumns(split), column: null });
  const overTime = split.prompts.some((prompt) => prompt.lost != null);
  show("ranking", overTime
    ? "By the effective strategies lost from the first fifth of a prompt's steps to the last. Choose one to read it."
    : "Fewest effective strategies first. Choose one to read it.");
  listPrompts();
}

function listPrompts() {
  const wanted = byId("search").value.trim().toLowerCase();
  const has = (text) => text?.toLowerCase().includes(wanted);
  listing.rows = listing.split.prompts.filter((prompt) => has(data.labels[prompt.prompt]) || prompt.groups.some((number) => has(data.ids[number])));
  if (listing.column) {
    const [value, sign] = [listing.column.value, listing.descending ? -1 : 1];
    const order = (a, b) => (a == null) - (b == null) || sign * ((a > b) - (a < b));
    listing.rows.sort((a, b) => order(value(a), value(b)));
  }
  turnTo(0);
}

function sortBy(column) {
  listing.descending = listing.column !== column || !listing.descending;
  listing.column = column;
  listPrompts();
  byId("prompts").querySelector("[aria-sort] button").focus();
}

function turnTo(page) {
  const { rows, columns } = listing;
  const [start, end] = [page * PAGE_ROWS, Math.min((page + 1) * PAGE_ROWS, rows.length)];
  listing.page = page;
  const heading = (column) => {
    const order = column === listing.column ? (listing.descending ? "descending" : "ascending") : null;
    const title = column.value ? html("button", { click: () => sortBy(column) }, column.title) : column.title;
    return html("th", { class: column.class, "aria-sort": order }, title);
  };
  const row = (prompt) => {
    const cells = columns.map((column) => html("td", { class: column.class }, column.cell(prompt)));
    return html("tr", { "aria-current": prompt === reading.prompt, click: (event) => choose(prompt, event.currentTarget) }, cells);
  };
  show("prompts", html("thead", {}, html("tr", {}, columns.map(heading))), html("tbody", {}, rows.slice(start, end).map(row)));
  show("shown", rows.length ? `${whole(start + 1)}–${whole(end)} of ${whole(rows.length)}` : "No match");
  byId("previous-page").disabled = page === 0;
  byId("next-page").disabled = end >= rows.length;
}

async function choose(prompt, row) {
  for (const other of row.parentNode.children) other.setAttribute("aria-current", other === row);
  const wanted = byId("search").value.trim().toLowerCase();
  const found = prompt.groups.findIndex((number) => data.ids[number]?.toLowerCase() === wanted);
  await showGroup(prompt, found < 0 ? prompt.groups.length - 1 : found);
  byId("problem").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

byId("search").addEventListener("input", listPrompts);
byId("previous-page").addEventListener("click", () => turnTo(listing.page - 1));
byId("next-page").addEventListener("click", () => turnTo(listing.page + 1));
