// Appended to a report by report_test.cpp. It uses the page as a reader would, and logs what it sees.
const log = [];
const see = (name, value) => log.push(`${name}=${value};`);
const all = selector => [...document.querySelectorAll(selector)];
const headingOf = (section, title) => all(`${section} th`).find(heading => heading.textContent === title);
const column = (section, title) =>
  all(`${section} tbody tr`).map(row => row.cells[headingOf(section, title).cellIndex].textContent);
const sortBy = (section, title) => headingOf(section, title).firstChild.click();

// At a point that is given as parts of the picture, which starts at the margins.
function pointAt(canvas, left, top, across, down, height = canvas.clientHeight - top) {
  const box = canvas.getBoundingClientRect();
  return {clientX: box.left + left + across * (box.width - left), clientY: box.top + top + down * height, bubbles: true};
}

function tipAt(canvas, point) {
  canvas.dispatchEvent(new PointerEvent("pointermove", point));
  return select("#tip").hidden ? "none" : select("#tip").textContent.replaceAll("\n", "|");
}

function pixelAt(canvas, {clientX, clientY}) {
  const box = canvas.getBoundingClientRect();
  const {data} = canvas.getContext("2d").getImageData(clientX - box.left, clientY - box.top, 1, 1);
  return ACTIVITIES.find(name => channelsOf(name).every((channel, i) => Math.abs(channel - data[i]) < 3));
}

function driveTimeline() {
  const canvas = select("#timeline canvas"), range = () => select("output").textContent;
  const at = (across, down) => pointAt(canvas, Timeline.LEFT, Timeline.TOP, across, down, canvas.clientHeight - Timeline.TOP - 6);
  const press = key => canvas.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  const picture = canvas.toDataURL();
  see("whole", range());
  see("tip", tipAt(canvas, at(0.3, 0.8)));
  press("+");
  see("zoomed", range());
  see("redrawn", canvas.toDataURL() !== picture);
  press("ArrowRight");
  see("moved", range());
  press("0");
  canvas.dispatchEvent(new WheelEvent("wheel", {...at(0, 0), deltaY: -240}));
  see("wheeled", range());
  canvas.dispatchEvent(new PointerEvent("pointerdown", {...at(0.7, 0), buttons: 1}));
  canvas.dispatchEvent(new PointerEvent("pointermove", {...at(0.2, 0), buttons: 1}));
  canvas.dispatchEvent(new PointerEvent("pointerup", at(0.2, 0)));
  see("dragged", range());
  select("button[value='0']").click();
  see("restored", canvas.toDataURL() === picture);
  select("#timeline input").click();
  see("path was drawn", canvas.toDataURL() !== picture);
  see("pixels", [at(0.3, 0.2), at(0.3, 0.8), at(0.8, 0.8)].map(point => pixelAt(canvas, point)));
}

function driveCalls() {
  const shown = () => column("#calls", "Calls").map(text => text.replaceAll(",", "")).join();
  const counts = summary.calls.map(call => call.count).sort((a, b) => b - a);
  see("costliest", column("#calls", "Call")[0]);
  sortBy("#calls", "Calls");
  see("descending", shown() === counts.join());
  sortBy("#calls", "Calls");
  see("ascending", shown() === counts.reverse().join());
  sortBy("#calls", "Call");
  for (const title of ["Call", "Place", "Sent", "Compute"]) see(title, column("#calls", title));
}

try {
  const isShown = id => !select(id).hidden;
  see("head", select("h1").textContent);
  see("sections", all("section").filter(section => !section.hidden).map(section => section.id));
  see("findings", all(".message").map(message => message.textContent));
  see("causes", select("#causes").textContent.replace(/\s+/g, " "));
  if (isShown("#timeline")) driveTimeline();
  if (isShown("#calls")) driveCalls();
  if (isShown("#matrix")) see("cell", tipAt(select("#matrix canvas"), pointAt(select("#matrix canvas"), 50, 18, 0.8, 0.2)));
  if (summary.links) see("links", [column("#links", "Link"), column("#links", "Load"), column("#links", "Peak")]);
  if (isShown("#memory")) see("memory", column("#memory", "Peak"));
  see("nonsense", /NaN|undefined|Infinity|\[object/.test(document.body.innerText + log));
  see("loaded", all("img, link, iframe, [src], [href]").length + performance.getEntriesByType("resource").length);
  see("scripts", document.scripts.length);
} catch (error) {
  errors.push(error.stack);
}
see("errors", errors);
parent.document.querySelector("xmp").append(`${log.join("\n")}\n@@\n`);
