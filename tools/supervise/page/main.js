// The head of the page, and the order of its parts. A part with nothing to show stays hidden.

const legendEntry = (activity, text) => element("span", "", element("i", `key ${activity}`), text);

function headline() {
  if (summary.ranks === undefined) return "The simulation did not start";
  const ranks = plural(summary.ranks, "rank");
  if (summary.simulated_seconds === undefined) return `${ranks}, stopped before the time was recorded`;
  return `${timeText(duration, 6)} of simulated time on ${ranks}`;
}

function showHead() {
  select("#outcome").textContent = summary.outcome;
  select("#outcome").classList.toggle("passed", summary.outcome === "passed");
  select("#headline").textContent = headline();
  select("#command").textContent = summary.command.join(" ");
  select("footer").textContent = `Rankfold ${summary.rankfold}`;
  document.title = `${summary.outcome}: ${headline()}`;
  const errors = summary.messages.filter(message => message.severity === "error");
  const facts = {
    "Exit status": String(summary.exit_status),
    "Platform": summary.platform ?? (summary.ranks && "built-in cluster"),
    "Computation": summary.compute,
    "Checks": summary.check && (errors.length ? plural(errors.length, "error") : "no errors"),
    "Seed": summary.seed && String(summary.seed),
    "Baseline": summary.baseline_seconds && timeText(summary.baseline_seconds, 6),
    "Real time": timeText(summary.real_seconds),
    "Real memory": summary.peak_memory_bytes && sizeText(summary.peak_memory_bytes),
    "To repeat": summary.repeat,
  };
  for (const [name, value] of Object.entries(facts))
    if (value) select("#facts").append(element("div", "", element("dt", "", name), element("dd", "", value)));
}

function showMessages() {
  const SHOWN_AT_FIRST = 10;
  const rest = element("details", "", element("summary"));
  summary.messages.forEach((message, i) => {
    const title = message.severity + (message.kind ? ` (${message.kind})` : "");
    const box = element("div", `message ${message.severity}`, element("b", "", title), " ",
                        element("code", "", placeText(message)), element("pre", "", message.text));
    if (i < SHOWN_AT_FIRST || message.severity === "error") reveal("#messages", box);
    else rest.append(box);
  });
  rest.firstChild.textContent = `${countText(rest.children.length - 1)} more`;
  if (rest.children.length > 1) reveal("#messages", rest);
}

function showCauses() {
  if (summary.mean_compute_seconds === undefined) return;
  const parts = partsOf(summary, "mean_"), whole = sum(parts), list = reveal("#causes").querySelector("ul");
  if (!whole) return list.append(element("li", "", "The run took no simulated time."));
  (summary.causes ?? []).forEach((cause, i) =>
    list.append(element("li", "", element("b", "", i ? "Also: " : "Likely cause: "), cause.text)));
  if (!list.children.length) list.append(element("li", "", "No single cause stands out."));
  const entries = ACTIVITIES.map((name, i) =>
    legendEntry(name, `${name} ${percentText(parts[i] / whole)}, ${timeText(parts[i])} a rank`));
  if (parts[0] && summary.ranks > 1)
    entries.push(element("span", "", `Rank ${summary.busiest_rank}, on ${summary.busiest_host}, computes most: ` +
                                     `${(summary.busiest_compute_seconds / parts[0]).toFixed(2)} times the mean`));
  reveal("#causes", bar(parts, whole), element("div", "legend", ...entries));
}

for (const show of [showHead, showMessages, showCauses, showTimeline, showCalls, showPath, showMatrix, showLinks, showMemory])
  show();
paintAll();
addEventListener("resize", paintAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paintAll);
