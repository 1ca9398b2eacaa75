// Axes around a clipped plotting area, at the size that the layout gives a figure.

import { axisBottom, axisLeft, scaleLinear, scaleUtc, select } from "../vendor/d3.js";
import { digitsFor, element, shown } from "./text.js";

export const DAY = 86_400_000;

// Calls `draw` with the emptied figure now, and again whenever its size changes.
export function responsive(id, draw) {
  const svg = select(element(id));
  const redraw = () => {
    const { width, height } = svg.node().getBoundingClientRect();
    const size = [Math.max(width, 120), Math.max(height, 100)];
    svg.attr("viewBox", `0 0 ${size.join(" ")}`).selectChildren().remove();
    draw(svg, size);
  };
  new ResizeObserver(redraw).observe(svg.node());
  redraw();
  return redraw;
}

export function extent(values, margin = 0.05) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 1];
  const gap = (high - low) * margin || Math.abs(low) / 10 || 1;
  return [low - gap, high + gap];
}

export const path = (places) => places.map(([x, y], k) => `${k ? "L" : "M"}${x.toFixed(1)},${y.toFixed(1)}`).join("");

// One path of round caps is far quicker than thousands of circles.
export function drawPoints(selection, places, among = places.length) {
  const [width, opacity] = among <= 150 ? [7.5, 0.9] : among <= 700 ? [5, 0.7] : [3.5, 0.6];
  const caps = places.map(([x, y]) => `M${x.toFixed(1)},${y.toFixed(1)}h0`).join("");
  return selection.attr("d", caps).attr("stroke-width", width).attr("stroke-opacity", opacity);
}

export class Chart {
  constructor(svg, size, labels, daysPerX) {
    Object.assign(this, { svg, size, daysPerX, x: scaleLinear(), y: scaleLinear() });
    this.axes = [svg.append("g"), svg.append("g")];
    this.labels = labels.slice(0, 2).map((text) => svg.append("text").attr("class", "label").attr("text-anchor", "middle").text(text));
    const clip = `${svg.attr("id")}-clip`;
    this.frame = svg.append("clipPath").attr("id", clip).append("rect");
    this.area = svg.append("g").attr("clip-path", `url(#${clip})`);
  }

  scale(xDomain, yDomain) {
    const [width, height] = this.size;
    const format = ([low, high]) => (value) => {
      const text = shown(value, digitsFor(value, high - low));
      return high - low >= 1e6 && value ? Number(text.replace("−", "-")).toExponential().replace("e+", "e").replace(/^-/, "−") : text;
    };
    const count = Math.max(2, Math.round(height / 70));
    const longest = Math.max(...this.y.domain(yDomain).ticks(count).map((tick) => format(yDomain)(tick).length), 2);
    const [left, right, top, bottom] = [26 + 6.3 * longest, width - 12, 8, height - 38];
    this.x.domain(xDomain).range([left, right]);
    this.y.range([bottom, top]);
    const ticks = Math.max(2, Math.round((right - left) / Math.max(85, 12 * format(xDomain)(this.x.ticks()[1] ?? 0).length)));
    const across = this.daysPerX
      ? axisBottom(scaleUtc(xDomain.map((x) => x * this.daysPerX * DAY), [left, right])).ticks(Math.max(2, (right - left) / 110))
      : axisBottom(this.x).ticks(ticks).tickFormat(format(xDomain));
    const up = axisLeft(this.y).ticks(count).tickFormat(format(yDomain));
    this.axes[0].attr("transform", `translate(0,${bottom})`).call(across.tickSize(top - bottom).tickSizeOuter(0).tickPadding(6));
    this.axes[1].attr("transform", `translate(${left},0)`).call(up.tickSize(left - right).tickSizeOuter(0).tickPadding(5));
    this.axes.forEach((axis) => axis.attr("font-size", null).attr("font-family", null));
    this.labels[0].attr("x", (left + right) / 2).attr("y", height - 5);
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
