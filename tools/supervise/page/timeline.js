// What each row of ranks does over time. A pixel mixes the activities' colours by the time that each takes in it.

// For each row, its pieces: exact stretches if the run kept them, or else each activity's share of equal spans.
function readPieces() {
  const pieces = rows.map(() => []);
  if (summary.stretches) {
    const numbers = numbersOf(summary.stretches);
    for (let i = 0; i < numbers.length; i += 5) {
      const [rank, activity, site, start, length] = numbers.slice(i, i + 5);
      pieces[rank].push({start: start / 1e9, end: (start + length) / 1e9, activity, share: 1, site});
    }
    return pieces;
  }
  const width = summary.span_seconds;
  rows.forEach((row, index) => ACTIVITIES.forEach((name, activity) => levelsOf(row[name]).forEach((share, span) => {
    if (share) pieces[index].push({start: span * width, end: (span + 1) * width, activity, share});
  })));
  return pieces;
}

class Timeline {
  static LEFT = 54;
  static TOP = 22;

  constructor(section) {
    this.canvas = section.querySelector("canvas");
    this.showsPath = section.querySelector("input");
    this.range = section.querySelector("output");
    this.pieces = readPieces();
    this.legs = [...summary.critical_legs ?? []].reverse();
    this.rowHeight = clamp(Math.floor(400 / rows.length), 3, 32);
    this.height = this.rowHeight * rows.length;
    this.canvas.style.height = `${Timeline.TOP + this.height + 6}px`;
    this.shortest = Math.min(duration, summary.stretches ? Math.max(1e-8, duration * 1e-9) : 8 * summary.span_seconds);
    this.start = 0;
    this.length = duration;
    this.listen(section);
  }

  get width() { return Math.max(1, this.canvas.clientWidth - Timeline.LEFT); }
  dateAt(x) { return this.start + (x - Timeline.LEFT) / this.width * this.length; }
  xOf(date) { return Timeline.LEFT + (date - this.start) / this.length * this.width; }
  dateText(date) { return timeText(date, 4 + Math.ceil(Math.log10(duration / this.length))); }

  move(start, length = this.length) {
    this.length = length;
    this.start = clamp(start, 0, duration - length);
    this.paint();
  }

  zoom(factor, pivot = this.start + this.length / 2) {
    const length = clamp(this.length * factor, this.shortest, duration);
    this.move(pivot - (pivot - this.start) * length / this.length, length);
  }

  // Returns whether the key means something.
  press(key) {
    if (key === "+" || key === "=") this.zoom(0.5);
    else if (key === "-") this.zoom(2);
    else if (key === "ArrowLeft") this.move(this.start - this.length / 5);
    else if (key === "ArrowRight") this.move(this.start + this.length / 5);
    else if (key === "0") this.move(0, duration);
    else return false;
    return true;
  }

  listen(section) {
    const {canvas} = this;
    let grabbed = null;
    const dateOf = event => this.dateAt(event.clientX - canvas.getBoundingClientRect().left);
    canvas.addEventListener("wheel", event => {
      if (event.deltaY > 0 && this.length === duration) return; // the page scrolls on
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.move(this.start + event.deltaX / this.width * this.length);
      else this.zoom(2 ** clamp(event.deltaY / (event.deltaMode ? 6 : 240), -1, 1), dateOf(event));
    }, {passive: false});
    canvas.addEventListener("pointerdown", event => (grabbed = dateOf(event)));
    addEventListener("pointermove", event => {
      if (!(event.buttons & 1)) grabbed = null;
      if (grabbed !== null) this.move(this.start + grabbed - dateOf(event));
    });
    addEventListener("pointerup", () => (grabbed = null));
    section.addEventListener("keydown", event => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event.key)) event.preventDefault();
    });
    for (const button of section.querySelectorAll("button")) button.addEventListener("click", () => this.press(button.value));
    this.showsPath.addEventListener("change", () => this.paint());
    offerTips(canvas, (x, y) => x >= Timeline.LEFT && this.describe(x, Math.floor((y - Timeline.TOP) / this.rowHeight)));
  }

  describe(x, row) {
    if (!rows[row]) return null;
    const date = this.dateAt(x), here = this.pieces[row].filter(piece => piece.start <= date && date < piece.end);
    const lines = here.map(({activity, share, site, start, end}) => {
      if (!summary.stretches) return `${ACTIVITIES[activity]} ${Math.round(100 * share)}%`;
      return `${ACTIVITIES[activity]} for ${timeText(end - start)}, ${activity ? "in" : "before"} ${siteText(summary.sites[site])}`;
    });
    const leg = this.legs.find(leg => leg.end - leg.seconds <= date && date < leg.end && this.rowOf(leg) === row);
    if (leg) lines.push(`On the critical path: ${leg.activity}, ${siteText(summary.sites[leg.site])}`);
    return [`${ranksText(rows[row])} at ${this.dateText(date)}`, ...lines];
  }

  rowOf(leg) { return Math.min(Math.floor(leg.rank / rows[0].ranks), rows.length - 1); }

  // For each column of pixels, the part that each activity fills.
  coverage(pieces, columns) {
    const cover = new Float32Array(3 * columns), scale = columns / this.length;
    for (const {start, end, activity, share} of pieces) {
      const left = Math.max((start - this.start) * scale, 0), right = Math.min((end - this.start) * scale, columns);
      for (let x = Math.floor(left); x < right; x++)
        cover[3 * x + activity] += share * (Math.min(right, x + 1) - Math.max(left, x));
    }
    return cover;
  }

  image() {
    const columns = Math.ceil(this.width * devicePixelRatio), image = new ImageData(columns, rows.length);
    const [first, second, third] = ACTIVITIES.map(channelsOf), {data} = image;
    this.pieces.forEach((pieces, row) => {
      const cover = this.coverage(pieces, columns);
      for (let x = 0, at = 4 * row * columns; x < columns; x++, at += 4) {
        const a = cover[3 * x], b = cover[3 * x + 1], c = cover[3 * x + 2], all = a + b + c;
        for (let i = 0; i < 3; i++) data[at + i] = (a * first[i] + b * second[i] + c * third[i]) / all;
        data[at + 3] = 255 * all;
      }
    });
    return image;
  }

  paintAxes(context) {
    const least = this.length * 110 / this.width, power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
    context.fillStyle = colour("faint");
    for (let tick = Math.ceil(this.start / step); tick * step < this.start + this.length; tick++) {
      const x = Math.round(this.xOf(tick * step)), text = this.dateText(tick * step);
      context.fillRect(x, 4, 1, Timeline.TOP - 4);
      if (x + 4 + context.measureText(text).width < this.canvas.clientWidth) context.fillText(text, x + 4, 13);
    }
    context.textAlign = "right";
    labelRows(this.rowHeight, 18, (text, y) => context.fillText(text, Timeline.LEFT - 6, Timeline.TOP + y + 4));
    context.fillStyle = colour("card");
    for (let row = 1; row < rows.length && this.rowHeight >= 10; row++)
      context.fillRect(Timeline.LEFT, Timeline.TOP + row * this.rowHeight, this.width, 1);
  }

  paintPath(context) {
    const legs = new Path2D(), hops = new Path2D(), left = Timeline.LEFT, right = left + this.width;
    let lastY, hopCount = 0;
    for (const leg of this.legs) {
      const from = this.xOf(leg.end - leg.seconds), to = this.xOf(leg.end);
      const y = Timeline.TOP + (this.rowOf(leg) + 0.5) * this.rowHeight;
      if (to >= left && from <= right) {
        legs.moveTo(Math.max(from, left), y);
        legs.lineTo(Math.min(to, right), y);
      }
      if (from >= left && from <= right && (lastY ?? y) !== y) {
        hops.moveTo(from, lastY);
        hops.lineTo(from, y);
        hopCount++;
      }
      lastY = y;
    }
    const stroke = (path, name, lineWidth, globalAlpha) =>
      Object.assign(context, {strokeStyle: colour(name), lineWidth, globalAlpha}).stroke(path);
    stroke(hops, "ink", 1, clamp(60 / hopCount, 0.15, 0.7)); // many would hide what lies under them
    stroke(legs, "card", 4, 0.9);
    stroke(legs, "ink", 2, 1);
  }

  paint() {
    const context = contextOf(this.canvas);
    drawStretched(context, this.image(), Timeline.LEFT, Timeline.TOP, this.width, this.height);
    this.paintAxes(context);
    if (this.showsPath.checked) this.paintPath(context);
    this.range.textContent = `${this.dateText(this.start)} to ${this.dateText(this.start + this.length)}`;
  }
}

function showTimeline() {
  if (!rows.length || !duration) return;
  const timeline = new Timeline(reveal("#timeline"));
  select("#timeline .legend").append(...ACTIVITIES.map(name => legendEntry(name, name)));
  if (!summary.stretches)
    select("#grain").textContent = `Colours are means over ${timeText(summary.span_seconds)}` +
      (rows[0].ranks > 1 ? ` and over the ${countText(rows[0].ranks)} ranks of a row.` : ".");
  painters.push(() => timeline.paint());
}
