// The bowl in three dimensions: facets painted from the back to the front.

import { heightColour, keyOf } from "./bowl.js";
import { STAR, addMarker, drawKey, mouseDrag, moveTo, path, placeMarker, responsive } from "./chart.js";
import { element } from "./text.js";

const [RINGS, SPOKES] = [8, 32];
const [GROUND, HEIGHT] = [-0.25, 1.5];

export function showSurface(state) {
  const turn = element("turn");
  turn.value = state.bowl.curvature[1] > 0 ? 20 : -20;
  let [elevation, redraw] = [0.5, null];
  const rebuild = responsive("surface", (svg, [width, height]) => {
    const [ground, labels, facets, marks] = ["path", "g", "g", "g"].map((tag) => svg.append(tag));
    const [stem, trail] = ["reference", "trail"].map((kind) => marks.append("path").attr("class", kind));
    const star = marks.append("path").attr("class", "star after-reveal").attr("d", STAR);
    const dot = state.guess && addMarker(marks);
    drawKey(svg, width, width > 200 ? keyOf(state) : []);

    // The window of the map becomes the square from -1 to 1, and the rim lies at height 1.
    const inSquare = (point) => state.bowl.ranges.map(([low, high], k) => (2 * (point[k] - low)) / (high - low) - 1);
    const onBowl = (point) => [...inSquare(point), (state.bowl.loss(point) - state.bowl.floor) / state.bowl.rise];

    function project([x, y, z]) {
      const angle = (turn.value * Math.PI) / 180;
      const [across, depth] = [x * Math.cos(angle) - y * Math.sin(angle), x * Math.sin(angle) + y * Math.cos(angle)];
      const up = (z - 0.3) * HEIGHT * Math.cos(elevation) + depth * Math.sin(elevation);
      const scale = Math.min(width / 3, (height - 14) / 3.05);
      return [width / 2 + scale * across, height / 2 + 9 - scale * up, depth * Math.cos(elevation) - z * HEIGHT * Math.sin(elevation)];
    }

    function data() {
      const corner = (ring, spoke) => project(onBowl(state.bowl.onRing(ring / RINGS, (2 * Math.PI * spoke) / SPOKES)));
      const pieces = Array.from({ length: RINGS * SPOKES }, (_, k) => {
        const [ring, spoke] = [Math.floor(k / SPOKES), k % SPOKES];
        const corners = [corner(ring, spoke), corner(ring + 1, spoke), corner(ring + 1, spoke + 1), corner(ring, spoke + 1)];
        return { corners, ring, depth: corners[0][2] + corners[2][2] };
      });
      facets
        .selectAll("path")
        .data(pieces.sort((a, b) => b.depth - a.depth))
        .join("path")
        .attr("class", "facet")
        .attr("d", ({ corners }) => `${path(corners)}Z`)
        .style("fill", ({ ring }) => heightColour(ring / RINGS));
      const flat = (points) => path(points.map(([x, y]) => project([x, y, GROUND])));
      const shadows = [0.5, 1].map((radius) => flat(state.bowl.ring(radius, 48).map(inSquare)));
      ground.attr("class", "ground").attr("d", flat([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) + shadows.join(""));
      const nearer = (a, b) => (project([...a, GROUND])[2] < project([...b, GROUND])[2] ? a : b);
      labels
        .selectAll("text")
        .data([nearer([0, -1.3], [0, 1.3]), nearer([-1.3, 0], [1.3, 0])])
        .join("text")
        .attr("text-anchor", "middle")
        .attr("transform", (spot, k) => {
          const [[x, y], [p, q]] = [spot, spot.with(k, 1)].map((at) => project([...at, GROUND]));
          return `translate(${x},${y}) rotate(${(Math.atan((q - y) / (p - x)) * 180) / Math.PI})`;
        })
        .text((_, k) => state.bowl.labels[k].replace(/ \(.*per .*\)$/, ""));
      moveTo(star, project(onBowl(state.bowl.best)));
      if (dot) guess();
    }

    function guess() {
      const [x, y, z] = onBowl(state.guess);
      stem.attr("d", path([project([x, y, GROUND]), project([x, y, z])]));
      trail.attr("d", path(state.trail.map((point) => project(onBowl(point)))));
      placeMarker(dot, project([x, y, z]), [10, 26, width - 10, height - 10]);
    }

    function rotate({ dx, dy }) {
      turn.value = ((Number(turn.value) + dx + 540) % 360) - 180;
      elevation = Math.min(Math.max(elevation + dy / 150, 0.05), 1.4);
      data();
    }

    const sheet = svg.append("rect").attr("class", "grip").attr("width", width).attr("height", height);
    sheet.call(mouseDrag().on("drag", rotate));
    redraw = { data, guess };
    data();
  });
  turn.addEventListener("input", () => redraw.data());
  state.on?.("data", () => redraw.data());
  state.on?.("guess", () => redraw.guess());
  return rebuild;
}
