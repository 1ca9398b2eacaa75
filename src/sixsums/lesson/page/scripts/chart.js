// Axes around a clipped plotting area, at the size that the layout gives a figure.

import { axisBottom, axisLeft, drag, scaleLinear, scaleUtc, select } from "../vendor/d3.js";
import { DAY } from "./dates.js";
import { digitsFor, element, shown } from "./text.js";

// Browsers drop a shape whose coordinates are far larger than this.
const FARTHEST = 1e6;
const DOT = "M-7.5,0a7.5,7.5 0 1 0 15,0a7.5,7.5 0 1 0 -15,0Z";
const ARROW = "M8,0L-9,-9L-5,0L-9,9Z";

// Calls `draw` with the emptied figure now, and again whenever its size changes.
export function responsive(id, draw) {
  const svg = select(element(id));
  let drawnAt;
  const measured = () => {
    const { width, height } = svg.node().getBoundingClientRect();
    // A figure that is not on show can still be downloaded.
    return width ? [Math.max(Math.round(width), 100), Math.max(Math.round(height), 80)] : [480, 340];
  };
  const redraw = () => {
    drawnAt = measured();
    svg.attr("viewBox", `0 0 ${drawnAt.join(" ")}`).selectChildren().remove();
    draw(svg, drawnAt);
  };
  new ResizeObserver(() => String(measured()) === String(drawnAt) || redraw()).observe(svg.node());
  redraw();
  return redraw;
}

// A drag for the mouse alone, so that a finger on a large area scrolls the page.
export const mouseDrag = () => drag().touchable(false);

export function extent(values, margin = 0.05) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 1];
  const gap = (high - low) * margin || Math.abs(low) / 10 || 1;
  return [low - gap, high + gap];
}

export const clamped = (value, low, high) => Math.min(Math.max(value, low), high);

const coordinate = (value) => clamped(value, -FARTHEST, FARTHEST).toFixed(1);

export const path = (places) => places.map(([x, y], k) => `${k ? "L" : "M"}${coordinate(x)},${coordinate(y)}`).join("");

// One path of round caps is far quicker than thousands of circles.
export function drawPoints(selection, places, among = places.length) {
  const [width, opacity] = among <= 150 ? [7.5, 0.9] : among <= 700 ? [5, 0.7] : [3.5, 0.6];
  const caps = places.map(([x, y]) => `M${x.toFixed(1)},${y.toFixed(1)}h0`).join("");
  return selection.attr("d", caps).attr("stroke-width", width).attr("stroke-opacity", opacity);
}

// Draws a key along the top, from [class, text, colour] for each entry, and returns its height.
export function drawKey(svg, width, entries) {
  let [x, y] = [4, 9];
  for (const [kind, text, colour] of entries) {
    const needed = 34 + 5.9 * text.length;
    if (x > 4 && x + needed > width + 10) [x, y] = [4, y + 15];
    const entry = moveTo(svg.append("g").attr("class", kind.includes("after-reveal") ? "key after-reveal" : "key"), [x + 9, y]);
    const shape = { dot: DOT, star: STAR, lowest: DOT, band: "M-9,-5h18v10h-18Z" }[kind.split(" ")[0]];
    const mark = entry.append("path").attr("class", kind).attr("d", shape ?? "M-9,0h18").style("--colour", colour ?? null);
    mark.attr("transform", /dot|star|lowest/.test(kind) ? "scale(0.7)" : null);
    entry.append("text").attr("x", 13).attr("y", 4).text(text);
    x += needed;
  }
  return entries.length ? y + 7 : 0;
}

// Puts a marker at a place or, if that lies outside a box, at its edge as an arrow that points there.
export function placeMarker(marker, [x, y], [left, top, right, bottom]) {
  const centre = [(left + right) / 2, (top + bottom) / 2];
  const [across, up] = [x - centre[0], y - centre[1]];
  const share = Math.min(1, (right - left) / 2 / Math.abs(across), (bottom - top) / 2 / Math.abs(up));
  const isOutside = x < left - 10 || x > right + 10 || y < top - 10 || y > bottom + 10;
  const inside = isOutside ? [centre[0] + share * across, centre[1] + share * up] : [x, y];
  const turn = isOutside ? (Math.atan2(up, across) * 180) / Math.PI : 0;
  marker.attr("transform", `translate(${inside}) rotate(${turn})`).select(".dot").attr("d", isOutside ? ARROW : DOT);
}

// A dot with a grip that is large enough for a finger.
export function addMarker(parent) {
  const marker = parent.append("g").attr("class", "marker");
  marker.append("path").attr("class", "dot").attr("d", DOT);
  marker.append("circle").attr("class", "grip").attr("r", 22);
  return marker;
}

export class Chart {
  constructor(svg, size, key = []) {
    Object.assign(this, { svg, size, x: scaleLinear(), y: scaleLinear(), top: 8 + drawKey(svg, size[0], key) });
    this.axes = [svg.append("g"), svg.append("g")];
    this.labels = this.axes.map(() => svg.append("text").attr("class", "label").attr("text-anchor", "middle"));
    const clip = `${svg.attr("id")}-clip`;
    this.frame = svg.append("clipPath").attr("id", clip).append("rect");
    this.area = svg.append("g").attr("clip-path", `url(#${clip})`);
  }

  scale(xDomain, yDomain, labels, daysPerX) {
    const [width, height] = this.size;
    const format = ([low, high]) => (value) => {
      const text = shown(value, digitsFor(value, high - low));
      return high - low >= 1e6 && value ? Number(text.replace("−", "-")).toExponential().replace("e+", "e").replace(/^-/, "−") : text;
    };
    const count = Math.max(2, Math.round(height / 70));
    const longest = Math.max(...this.y.domain(yDomain).ticks(count).map((tick) => format(yDomain)(tick).length), 2);
    const [left, right, top, bottom] = [26 + 6.3 * longest, width - 12, this.top, height - 38];
    this.x.domain(xDomain).range([left, right]);
    this.y.range([bottom, top]);
    const ticks = Math.max(right - left > 45 * format(xDomain)(this.x.ticks()[1] ?? 0).length ? 3 : 2, Math.round((right - left) / Math.max(85, 12 * format(xDomain)(this.x.ticks()[1] ?? 0).length)));
    const across = daysPerX
      ? axisBottom(scaleUtc(xDomain.map((x) => x * daysPerX * DAY), [left, right])).ticks(Math.max(2, (right - left) / 110))
      : axisBottom(this.x).ticks(ticks).tickFormat(format(xDomain));
    const up = axisLeft(this.y).ticks(count).tickFormat(format(yDomain));
    this.axes[0].attr("transform", `translate(0,${bottom})`).call(across.tickSize(top - bottom).tickSizeOuter(0).tickPadding(6));
    this.axes[1].attr("transform", `translate(${left},0)`).call(up.tickSize(left - right).tickSizeOuter(0).tickPadding(5));
    this.axes.forEach((axis) => axis.attr("font-size", null).attr("font-family", null));
    this.labels.forEach((label, k) => {
      const room = Math.floor((k ? top + bottom : width) / 6.6);
      label.text(labels[k].length > room ? `${labels[k].slice(0, room - 1)}…` : labels[k]);
    });
    this.labels[0].attr("x", Math.min((left + right) / 2, width - 3.3 * this.labels[0].text().length)).attr("y", height - 5);
    this.labels[1].attr("transform", `translate(12,${(top + bottom) / 2}) rotate(-90)`);
    this.frame.attr("x", left).attr("y", top).attr("width", right - left).attr("height", bottom - top);
    return this;
  }

  add(tag, kind) {
    return this.area.append(tag).attr("class", kind);
  }

  // An invisible sheet over the whole area, to take the pointer.
  sheet() {
    return this.add("rect", "grip cross").attr("width", this.size[0]).attr("height", this.size[1]);
  }

  // The box within which a marker is wholly in view.
  get box() {
    const [[left, right], [bottom, top]] = [this.x.range(), this.y.range()];
    return [left + 9, top + 9, right - 9, bottom - 9];
  }

  place = ([x, y]) => [this.x(x), this.y(y)];

  path = (points) => path(points.map(this.place));

  // The values under a pointer, kept within the axes.
  under({ x, y }) {
    return [this.x.copy().clamp(true).invert(x), this.y.copy().clamp(true).invert(y)];
  }
}

export const moveTo = (selection, [x, y]) => selection.attr("transform", `translate(${x},${y})`);

export const STAR = `${path(
  Array.from({ length: 10 }, (_, k) => [Math.sin, (a) => -Math.cos(a)].map((f) => (k % 2 ? 4.2 : 10) * f((Math.PI * k) / 5))),
)}Z`;
