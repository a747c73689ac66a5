// Sortable tables. A column has a title, the `value` that sorts it, and the way to `show` that.

const ROWS_AT_FIRST = 12, ROWS_AT_A_CLICK = 500;

function bar(parts, whole) {
  return element("div", "bar", ...parts.map((part, i) => {
    const piece = element("i", ACTIVITIES[i]);
    piece.style.width = percentText(whole ? part / whole : 0);
    return piece;
  }));
}

const wordsColumn = (title, value, show = text => text) => ({title, value, show, className: "words"});
const numberColumn = (title, key, show) => ({title, value: row => row[key] ?? 0, show});
const collator = new Intl.Collator("en", {numeric: true});

function sortableTable(items, columns, firstTitle) {
  const body = element("tbody"), more = element("button", "more");
  const headings = columns.map(column => element("th", column.className, element("button", "", column.title)));
  let limit = ROWS_AT_FIRST, sorted;

  function fill() {
    const cell = (column, item) => element("td", column.className, column.show(column.value(item), item));
    body.replaceChildren();
    for (const item of sorted.slice(0, limit))
      body.append(element("tr", "", ...columns.map(column => cell(column, item))));
    more.hidden = limit >= items.length;
    more.textContent = `Show ${countText(Math.min(items.length - limit, ROWS_AT_A_CLICK))} more`;
  }

  function sortBy(index) {
    const {value, className} = columns[index], before = headings[index].getAttribute("aria-sort");
    const isWords = className === "words", ascends = before ? before === "descending" : isWords;
    const compare = isWords ? collator.compare : (a, b) => a - b;
    sorted = [...items].sort((a, b) => (ascends ? 1 : -1) * compare(value(a), value(b)));
    headings.forEach(heading => heading.removeAttribute("aria-sort"));
    headings[index].setAttribute("aria-sort", ascends ? "ascending" : "descending");
    fill();
  }

  headings.forEach((heading, index) => heading.addEventListener("click", () => sortBy(index)));
  more.addEventListener("click", () => {
    limit += ROWS_AT_A_CLICK;
    fill();
  });
  sortBy(columns.findIndex(column => column.title === firstTitle));
  return element("div", "", element("table", "", element("thead", "", element("tr", "", ...headings)), body), more);
}

function siteTable(calls, prefix, ...otherColumns) {
  const cost = call => sum(partsOf(call, prefix)), whole = sum(calls.map(cost)), most = greatest(calls.map(cost));
  return sortableTable(calls, [
    wordsColumn("Call", call => call.call),
    wordsColumn("Place", placeText,
                (place, call) => element("span", "", place, " ", element("small", "", call.function ?? ""))),
    ...otherColumns,
    ...["Compute", "Transfer", "Wait"].map(
      title => numberColumn(title, `${prefix}${title.toLowerCase()}_seconds`, seconds => timeText(seconds))),
    {title: "Share", value: cost, show: seconds => percentText(whole ? seconds / whole : 0)},
    {title: "Parts", value: cost, show: (_, call) => bar(partsOf(call, prefix), most)},
  ], "Share");
}

function showCalls() {
  if (!summary.calls?.length) return;
  reveal("#calls", siteTable(summary.calls, "", numberColumn("Calls", "count", countText),
                             numberColumn("Sent", "bytes", sizeText)));
}

function showPath() {
  const calls = (summary.calls ?? []).filter(call => sum(partsOf(call, "critical_")) > 0);
  if (!calls.length) return;
  reveal("#path", siteTable(calls, "critical_"));
  select("#path .note").textContent = "The chain of work and messages that sets the length of the run. " +
    `It goes through ${plural(summary.critical_ranks, "rank")}.`;
}

function showLinks() {
  if (!duration || !rows.some(row => sum(numbersOf(row.messages)))) return;
  if (!summary.links) {
    reveal("#links").querySelector(".note").textContent =
      "No bytes crossed a link that messages share, as when all ranks are on one host.";
    return;
  }
  const top = greatest(summary.links.map(peakUse)) || 1;
  select("#links .note").append(` The charts go up to ${useText(top)} of that rate.`);
  const charts = new Map(summary.links.map(link => [link, link.use ? linkChart(link, top) : "not kept"]));
  reveal("#links", sortableTable(summary.links, [
    wordsColumn("Link", link => link.name),
    numberColumn("Bytes", "bytes", sizeText),
    numberColumn("Load", "load_seconds", seconds => percentText(seconds / duration)),
    {title: "Use over time", value: peakUse, show: (_, link) => charts.get(link)},
    {title: "Peak", value: peakUse, show: (peak, link) => (link.use ? useText(peak) : "")},
  ], "Load"));
}

function showMemory() {
  if (!summary.allocations?.length) return;
  const most = greatest(summary.allocations.map(site => site.peak_bytes));
  reveal("#memory", sortableTable(summary.allocations, [
    wordsColumn("Site", site => site.site),
    wordsColumn("Folded", site => (site.folded ? "yes" : "no")),
    numberColumn("Blocks", "blocks", countText),
    numberColumn("Peak", "peak_bytes", sizeText),
    numberColumn("Size", "peak_bytes", bytes => bar([bytes], most)),
  ], "Peak"));
}
