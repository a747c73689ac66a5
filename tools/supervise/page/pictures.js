// What the canvases share, the links' charts, and the matrix.

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const levelsOf = series => Array.from(series, digit => DIGITS.indexOf(digit) / 63);
const numbersOf = text => text.split(" ").map(Number);

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const channelsOf = name => [1, 3, 5].map(at => parseInt(colour(name).slice(at, at + 2), 16));

// Each is called once the page is laid out, and again when its size or colours change.
const painters = [];
const paintAll = () => painters.forEach(paint => paint());

// Clears the canvas. The context's unit is the CSS pixel.
function contextOf(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(context, {font: "11px system-ui, sans-serif", imageSmoothingEnabled: false});
}

function drawStretched(context, image, ...box) {
  const source = Object.assign(element("canvas"), {width: image.width, height: image.height});
  source.getContext("2d").putImageData(image, 0, 0);
  context.drawImage(source, ...box);
}

// Calls `write` with the first rank of some rows and the distance to their middle, at least `room` apart.
function labelRows(rowSize, room, write) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(room / rowSize)));
  for (let row = 0; row < rows.length; row += step) write(countText(rows[row].rank), (row + 0.5) * rowSize);
}

const peakUse = link => greatest(levelsOf(link.use ?? ""));
const useText = level => (level ? `${Math.round(100 * level)}%` : "<1%");

// `top` is the level that fills the chart.
function linkChart(link, top) {
  const WIDTH = 200, HEIGHT = 20;
  const canvas = element("canvas"), levels = levelsOf(link.use), spanWidth = WIDTH * link.span_seconds / duration;
  painters.push(() => {
    const context = contextOf(canvas, WIDTH, HEIGHT);
    context.fillStyle = colour("page");
    context.fillRect(0, 0, WIDTH, HEIGHT);
    context.fillStyle = colour("transfer");
    levels.forEach((level, i) => context.rect(i * spanWidth, HEIGHT, spanWidth, -Math.ceil(level / top * HEIGHT)));
    context.fill();
  });
  offerTips(canvas, x => {
    const span = clamp(Math.floor(x / spanWidth), 0, levels.length - 1);
    return [link.name, `${useText(levels[span])} of ${sizeText(link.bandwidth)}/s at ${timeText(span * link.span_seconds)}`];
  });
  return canvas;
}

function heatImage(cells, least, most) {
  const image = new ImageData(rows.length, rows.length), low = channelsOf("least"), high = channelsOf("most");
  cells.forEach((value, cell) => {
    const heat = most > least ? Math.log(value / least) / Math.log(most / least) : 1;
    if (value) image.data.set([...low.map((channel, i) => channel + heat * (high[i] - channel)), 255], 4 * cell);
  });
  return image;
}

function showMatrix() {
  const LEFT = 50, TOP = 18;
  const cells = {bytes: rows.flatMap(row => numbersOf(row.bytes)), messages: rows.flatMap(row => numbersOf(row.messages))};
  if (!sum(cells.messages)) return;
  const canvas = reveal("#matrix").querySelector("canvas"), choice = select("#matrix select");
  const side = () => canvas.clientWidth - LEFT - 1;
  if (!sum(cells.bytes)) choice.value = "messages";
  select("#traffic").textContent = `In all, ${plural(sum(cells.messages), "message")} and ${sizeText(sum(cells.bytes))}.`;

  function paint() {
    const values = cells[choice.value], show = choice.value === "bytes" ? sizeText : countText;
    const most = greatest(values), least = values.reduce((low, value) => (value ? Math.min(low, value) : low), most);
    select("#least").textContent = show(least);
    select("#most").textContent = show(most);
    const context = contextOf(canvas), cellSize = side() / rows.length;
    drawStretched(context, heatImage(values, least, most), LEFT, TOP, side(), side());
    Object.assign(context, {strokeStyle: colour("rule"), fillStyle: colour("faint"), textAlign: "center"});
    context.strokeRect(LEFT - 0.5, TOP - 0.5, side() + 1, side() + 1);
    labelRows(cellSize, 48, (text, x) => context.fillText(text, LEFT + x, TOP - 6));
    context.textAlign = "right";
    labelRows(cellSize, 24, (text, y) => context.fillText(text, LEFT - 6, TOP + y + 4));
  }
  painters.push(paint);
  choice.addEventListener("change", paint);
  offerTips(canvas, (x, y) => {
    const [from, to] = [y - TOP, x - LEFT].map(at => Math.floor(at / side() * rows.length));
    const cell = from * rows.length + to;
    return rows[from] && rows[to] && [`From ${ranksText(rows[from])}`, `to ${ranksText(rows[to])}`,
                                      `${sizeText(cells.bytes[cell])} in ${plural(cells.messages[cell], "message")}`];
  });
}
