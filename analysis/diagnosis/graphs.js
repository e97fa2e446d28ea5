// Draws each flow's four graphs on one time axis. Figures with the same `data-scales` share their axes.
const INK = "#1F2933", MUTED = "#66717E", FAINT = "#E3E7EB", DARK = "#33475B", RED = "#C2410C", TEAL = "#0E8A8A";
const LEFT = 78, RIGHT = 10, BAND = 22, TITLE = 26, AXIS = 24;

const withUnit = (units) => (value) => {
  const [factor, unit] = units.find(([least]) => Math.abs(value) >= least) ?? units.at(-1);
  return value ? `${+(value / factor).toPrecision(6)} ${unit}` : "0";
};
const bytes = withUnit([[1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]]);
const rate = withUnit([[1e9, "Gbit/s"], [1e6, "Mbit/s"], [1e3, "kbit/s"], [1, "bit/s"]]);
const seconds = withUnit([[1, "s"], [1e-3, "ms"]]);

// A series is its key in the data, its name, its colour, and whether it is drawn as dots of that size.
const PANELS = [
  { title: "Sequence", unit: bytes, floats: true,
    series: [["acknowledged", "acknowledged", TEAL], ["sent", "sent", DARK, 2], ["resent", "sent again", RED, 4]] },
  { title: "Throughput", unit: rate, series: [["throughput", "", DARK]] },
  { title: "Round-trip time", unit: seconds, series: [["rtt", "", DARK, 2]] },
  { title: "Flight and window", unit: bytes, series: [["flight", "in flight", DARK], ["window", "receiver's window", RED]] },
];

function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough), found = [];
  for (let place = Math.ceil(low / step); place * step <= high; place++) found.push(place * step);
  return found;
}

// The points in view, and one more on each side so that lines reach the edges.
function inView({ t }, [from, to]) {
  const after = (time) => { const at = t.findIndex((value) => value > time); return at < 0 ? t.length : at; };
  return [Math.max(after(from) - 1, 0), Math.min(after(to) + 1, t.length)];
}

function extent(group, key) {
  let low = Infinity, high = 0;
  for (const { data } of group.figures)
    for (const value of data[key].v.slice(...inView(data[key], group.view))) {
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  return [low, high];
}

function scaleOf(panel, group) {
  const extents = panel.series.map(([key]) => extent(group, key));
  let high = Math.max(...extents.map(([, top]) => top));
  // A window far above the flight would flatten it; the legend then says so.
  if (panel.series[0][0] === "flight") high = Math.min(high, 2.5 * extents[0][1] || high);
  const zoomed = panel.floats && group.view !== group.whole;
  const low = zoomed ? Math.min(high, ...extents.map(([bottom]) => bottom)) : 0;
  return [low, low + (high - low || 1) * 1.06];
}

function drawSeries(pen, series, [first, stop], x, y, dot) {
  pen.beginPath();
  for (let at = first; at < stop; at++) {
    if (dot) pen.rect(x(series.t[at]) - dot / 2, y(series.v[at]) - dot / 2, dot, dot);
    else {
      if (at > first) pen.lineTo(x(series.t[at]), y(series.v[at - 1]));
      pen.lineTo(x(series.t[at]), y(series.v[at]));
    }
  }
  dot ? pen.fill() : pen.stroke();
}

function write(pen, text, x, y, colour, align = "left") {
  Object.assign(pen, { fillStyle: colour, textAlign: align });
  pen.fillText(text, x, y);
  return x + pen.measureText(text).width + 16;
}

function drawPeriods(pen, periods, x, width, top, height, named) {
  for (const [start, end, cause] of periods) {
    const [words, colour] = LOOKS[cause], left = Math.max(x(start), LEFT), right = Math.min(x(end), width - RIGHT);
    if (right <= left) continue;
    pen.fillStyle = named ? colour : `${colour}1C`;
    pen.fillRect(left, top, right - left, height);
    const name = [words, cause].find((text) => pen.measureText(text).width + 6 < right - left);
    const ink = ["sb", "app", "short", "sndbuf"].includes(cause) ? INK : "#fff";
    if (named && name) write(pen, name, (left + right) / 2, top + height / 2, ink, "center");
  }
}

function draw({ canvas, data }, group, scales) {
  const width = canvas.clientWidth, height = canvas.clientHeight, [from, to] = group.view;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d"), room = (height - BAND - AXIS) / PANELS.length;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const x = (time) => LEFT + ((time - from) / (to - from)) * (width - LEFT - RIGHT);
  const times = ticks(from, to, width / 90);
  drawPeriods(pen, data.periods, x, width, 0, BAND, true);
  for (const time of times) write(pen, `${+time.toPrecision(9)} s`, x(time), height - AXIS / 2, MUTED, "center");
  PANELS.forEach((panel, place) => {
    const top = BAND + place * room + TITLE, tall = room - TITLE, [low, high] = scales[place];
    const y = (value) => top + tall * (1 - (value - low) / (high - low));
    const shown = panel.series.filter(([key]) => data[key].t.length);
    drawPeriods(pen, data.periods, x, width, top, tall, false);
    pen.fillStyle = FAINT;
    for (const time of times) pen.fillRect(x(time), top, 1, tall);
    for (const value of shown.length ? ticks(low, high, 4) : []) {
      pen.fillStyle = FAINT;
      pen.fillRect(LEFT, y(value), width - LEFT - RIGHT, 1);
      write(pen, panel.unit(value), LEFT - 6, y(value), MUTED, "right");
    }
    let left = write(pen, panel.title + (shown.length ? "" : ": not in this capture"), LEFT, top - 10, INK);
    for (const [key, name, colour, dot] of shown) {
      const widest = key === "window" ? extent(group, key)[1] : 0;
      const beyond = widest > high ? ` (off the scale, up to ${bytes(+widest.toPrecision(3))})` : "";
      if (name) left = write(pen, `${dot ? "■" : "—"} ${name}${beyond}`, left, top - 10, colour);
      pen.save();
      pen.clip(new Path2D(`M${LEFT} ${top}h${width - LEFT - RIGHT}v${tall + 2}H${LEFT}z`));
      Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: 1 });
      drawSeries(pen, data[key], inView(data[key], group.view), x, y, dot);
      pen.restore();
    }
  });
  canvas.dataset.view = group.view;
}

function drawGroup(group) {
  const scales = PANELS.map((panel) => scaleOf(panel, group));
  for (const figure of group.figures) draw(figure, group, scales);
}

function allowZoom(canvas, group) {
  const timeAt = ({ offsetX }) => {
    const share = Math.min(Math.max((offsetX - LEFT) / (canvas.clientWidth - LEFT - RIGHT), 0), 1);
    return group.view[0] + share * (group.view[1] - group.view[0]);
  };
  let grabbed = null;
  canvas.onpointerdown = (event) => {
    grabbed = { x: event.offsetX, time: timeAt(event) };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = ({ offsetX }) => {
    if (!grabbed) return;
    const [left, right] = [grabbed.x, offsetX].sort((a, b) => a - b);
    canvas.style.background = `linear-gradient(90deg, #fff ${left}px, ${FAINT} 0 ${right}px, #fff 0)`;
  };
  canvas.onpointercancel = () => { grabbed = null; canvas.style.background = ""; };
  canvas.onpointerup = (event) => {
    const view = grabbed && Math.abs(event.offsetX - grabbed.x) > 5 && [grabbed.time, timeAt(event)].sort((a, b) => a - b);
    canvas.onpointercancel();
    if (view && view[1] - view[0] > 1e-4) drawGroup(Object.assign(group, { view }));
  };
  canvas.ondblclick = () => drawGroup(Object.assign(group, { view: group.whole }));
}

const groups = new Map();
for (const element of document.querySelectorAll("figure[data-scales]")) {
  const canvas = element.querySelector("canvas"), data = JSON.parse(element.querySelector("script").textContent);
  if (!groups.has(element.dataset.scales)) groups.set(element.dataset.scales, { figures: [], whole: [Infinity, 0] });
  const group = groups.get(element.dataset.scales), start = data.periods[0][0];
  group.figures.push({ canvas, data });
  group.view = group.whole = [Math.min(group.whole[0], start), Math.max(group.whole[1], data.periods.at(-1)[1], start + 1e-3)];
  allowZoom(canvas, group);
}
for (const group of groups.values()) new ResizeObserver(() => drawGroup(group)).observe(group.figures[0].canvas);

for (const button of document.querySelectorAll(".filter button"))
  button.onclick = () => {
    getSelection().selectAllChildren(button.nextElementSibling);
    navigator.clipboard.writeText(button.nextElementSibling.textContent).then(() => (button.textContent = "Copied"));
  };
