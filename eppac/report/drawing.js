// Draws one text as SVG: words wrapped into lines, entities boxed with their types below, and arcs above.
// The user's text only ever enters the page as text nodes.

const TEXT_FONT = "16px system-ui, sans-serif";
const LABEL_FONT = "12px system-ui, sans-serif";
const MARGIN = 14, TEXT_HEIGHT = 22, LINE_GAP = 10, ARC_LANE = 19, TYPE_LANE = 18, BOX_PADDING = 3;
const BREAKS_AFTER = /[\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3001\u3002\uff0c\uff1b]/u;
const CLINGS_TO_PREVIOUS = /[\s\p{M}\p{Pe}\p{Pf}\p{Term}]/u;
const RIGHT_TO_LEFT = /^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}]/u;
const ruler = document.createElement("canvas").getContext("2d");

function measure(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child != null) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function shorten(text, limit) {
  const characters = Array.from(text);
  return characters.length > limit ? characters.slice(0, limit - 1).join("") + "…" : text;
}

// Gives each item, shortest first, the lowest lane in which it overlaps nothing. Returns the number of lanes.
function assignLanes(items) {
  const lanes = [];
  for (const item of items.toSorted((a, b) => a.span - b.span)) {
    item.lane = lanes.findIndex(lane => lane.every(other => other.to + 4 < item.from || item.to + 4 < other.from));
    if (item.lane < 0) item.lane = lanes.push([]) - 1;
    lanes[item.lane].push(item);
  }
  return lanes.length;
}

// The room that something from `left` to `right` takes up with its label, which is kept inside the drawing.
function withLabel(left, right, label, width) {
  const half = measure(label, LABEL_FONT) / 2 + 3;
  const middle = Math.max(half, Math.min((left + right) / 2, width - half));
  const from = Math.min(left, middle - half), to = Math.max(right, middle + half);
  return { left, right, label, middle, half, from, to, span: right - left };
}

// A box that holds others gets more padding, so that each can be seen.
function padEntities(entities) {
  const done = [];
  for (const entity of entities.toSorted((a, b) => a.end - a.start - (b.end - b.start))) {
    const inner = done.filter(other => other.start < entity.end && entity.start < other.end);
    entity.padding = Math.min(4 * BOX_PADDING, BOX_PADDING + Math.max(0, ...inner.map(other => other.padding)));
    done.push(entity);
  }
}

// Lines as ranges of characters, broken between words and outside entities where that is possible.
function breakLines(characters, entities, gaps, room) {
  const isInside = new Uint8Array(characters.length + 1);
  for (const { start, end } of entities) isInside.fill(1, start + 1, end);
  const lines = [];
  for (let start = 0; start < characters.length; start = lines.at(-1).end) {
    let end = start, used = 0, anyBreak = 0, goodBreak = 0;
    while (end < characters.length && (used += measure(characters[end], TEXT_FONT) + gaps[end]) < room) {
      end++;
      if (BREAKS_AFTER.test(characters[end - 1]) && !CLINGS_TO_PREVIOUS.test(characters[end] ?? "")) {
        anyBreak = end;
        if (!isInside[end]) goodBreak = end;
      }
    }
    end = end === characters.length ? end : goodBreak || anyBreak || Math.max(end, start + 1);
    lines.push({ start, end, runs: [], boxes: [], arcs: [] });
  }
  return lines;
}

// Sets a line's words in runs between entity edges, and boxes the part of each entity that lies in it.
function setLine(line, characters, entities, gaps, width) {
  const inLine = entities.filter(entity => entity.start < line.end && line.start < entity.end);
  const clip = offset => Math.max(line.start, Math.min(offset, line.end));
  const cuts = [...new Set([line.start, line.end, ...inLine.flatMap(entity => [clip(entity.start), clip(entity.end)])])];
  const starts = new Map(), ends = new Map();
  let x = MARGIN;
  cuts.sort((a, b) => a - b).slice(1).forEach((end, index) => {
    const start = cuts[index], text = characters.slice(start, end).join("");
    starts.set(start, (x += gaps[start]));
    line.runs.push({ x, text });
    ends.set(end, (x += measure(text, TEXT_FONT)));
  });
  for (const entity of inLine) {
    const left = starts.get(clip(entity.start)) - entity.padding, right = ends.get(clip(entity.end)) + entity.padding;
    const box = { ...withLabel(left, right, entity.label, width), entity, line, ports: [] };
    // Only a box that holds others needs its whole width to itself below the line.
    if (entity.padding === BOX_PADDING) [box.from, box.to] = [box.middle - box.half, box.middle + box.half];
    line.boxes.push(box);
    entity.box ??= box;
  }
}

// The widest part of a box that has no smaller box in it. An arc that ends there cannot be taken for another's.
function ownStretch(box) {
  const inner = box.line.boxes.filter(other => other.span < box.span && other.left < box.right && box.left < other.right);
  const stretches = [];
  let left = box.left;
  for (const other of [...inner.sort((a, b) => a.left - b.left), { left: box.right, right: box.right }]) {
    stretches.push([left, other.left]);
    left = Math.max(left, other.right);
  }
  const [widest] = stretches.sort((a, b) => b[1] - b[0] - (a[1] - a[0]));
  return widest[1] - widest[0] > 12 ? widest : [box.left, box.right];
}

// Spreads the ends of arcs along their boxes. An arc between two lines leaves one at its end and enters the other.
function setArcs(arcs, entities, lines, width) {
  const place = box => lines.indexOf(box.line) * width + (box.left + box.right) / 2;
  const ports = arcs.map(arc => {
    const boxes = [entities[arc.subject].box, entities[arc.object].box];
    return boxes.map((box, end) => {
      const port = { box, reach: place(boxes[1 - end]) - place(box) || 1 - 2 * end, hasHead: end || arc.isSymmetric };
      box.ports.push(port);
      return port;
    });
  });
  for (const box of lines.flatMap(line => line.boxes)) {
    // Short arcs take the outer places, so that arcs on one side nest and do not cross.
    box.ports.sort((a, b) => 1 / a.reach - 1 / b.reach);
    const [left, right] = ownStretch(box);
    box.ports.forEach((port, at) => (port.x = left + ((right - left) * (at + 1)) / (box.ports.length + 1)));
  }
  arcs.forEach((arc, index) => {
    const [first, last] = ports[index].toSorted((a, b) => a.box.line.start - b.box.line.start || a.x - b.x);
    const add = (line, left, right, label, ends) => line.arcs.push({ ...withLabel(left, right, label, width), arc, ends });
    if (first.box.line === last.box.line) return add(first.box.line, first.x, last.x, arc.label, [first, last]);
    const naming = ({ hasHead, box }) => `${arc.label} (${hasHead ? "to" : "from"} ${box.entity.name})`;
    add(first.box.line, first.x, width, naming(last), [first, null]);
    add(last.box.line, 0, last.x, naming(first), [null, last]);
  });
}

function drawLabel(item, y, mirror) {
  const attributes = { x: mirror(item.middle), y, "text-anchor": "middle", style: `font: ${LABEL_FONT}` };
  return svg("text", attributes, item.label);
}

function drawBox(box, top, bottom, mirror) {
  const { index, hue, classes, padding } = box.entity;
  const x = Math.min(mirror(box.left), mirror(box.right)), y = bottom + 4 + box.lane * TYPE_LANE;
  const grow = padding - BOX_PADDING;
  return svg("g", { class: `entity ${classes}`, "data-entity": index, style: `--hue: ${hue}` },
    svg("rect", { x, y: top - grow, width: box.span, height: TEXT_HEIGHT + 2 * grow, rx: 4 }),
    // A type that had to move down hangs from its box by a bracket.
    box.lane ? svg("path", { d: `M${x} ${top + TEXT_HEIGHT}V${y}h${box.span}V${top + TEXT_HEIGHT}` }) : null,
    drawLabel(box, y + 12, mirror));
}

// The line and the label come apart, as every label has to lie above every line.
function drawArc(piece, top, ceiling, mirror) {
  const y = ceiling - 16 - piece.lane * ARC_LANE, [left, right] = [piece.left, piece.right].map(mirror);
  const bend = Math.min(6, piece.span / 2) * Math.sign(right - left);
  const foot = port => top - port.box.entity.padding + BOX_PADDING;
  const [first, last] = piece.ends;
  const rise = first ? `M${left} ${foot(first)}V${y + 6}Q${left} ${y} ${left + bend} ${y}` : `M${left} ${y}`;
  const fall = last ? `H${right - bend}Q${right} ${y} ${right} ${y + 6}V${foot(last)}` : `H${right}`;
  const heads = piece.ends.filter(port => port?.hasHead).map(port => {
    const x = mirror(port.x), tip = foot(port);
    return svg("polygon", { points: `${x},${tip} ${x - 3.5},${tip - 7} ${x + 3.5},${tip - 7}` });
  });
  const group = (...children) => svg("g", { class: `arc ${piece.arc.kind}`, "data-answer": piece.arc.index }, ...children);
  const backing = { x: mirror(piece.middle) - piece.half, y: y - 15, width: 2 * piece.half, height: 14 };
  return [group(svg("path", { d: rise + fall }), heads), group(svg("rect", backing), drawLabel(piece, y - 4, mirror))];
}

// `characters` are code points, as offsets count them. Entities and arcs beyond their end are left out.
function drawSentence(characters, allEntities, allArcs, width) {
  characters = characters.map(character => character.replace(/[\s\p{Cc}]/u, " "));
  const entities = allEntities.map(entity => ({ ...entity }));
  const shown = entities.filter(entity => entity.end <= characters.length);
  padEntities(shown);
  const opening = new Float32Array(characters.length + 1), closing = opening.slice();
  for (const { start, end, padding } of shown) {
    opening[start] = Math.max(opening[start], padding + 1);
    closing[end] = Math.max(closing[end], padding + 1);
  }
  const gaps = opening.map((gap, offset) => gap + closing[offset]);
  const lines = breakLines(characters, shown, gaps, width - 2 * MARGIN);
  for (const line of lines) setLine(line, characters, shown, gaps, width);
  setArcs(allArcs.filter(arc => entities[arc.subject].box && entities[arc.object].box), entities, lines, width);

  const direction = RIGHT_TO_LEFT.test(characters.join("")) ? "rtl" : "ltr";
  const mirror = x => (direction === "rtl" ? width - x : x);
  const boxes = [], words = [], arcs = [];
  let y = 0;
  for (const line of lines) {
    const grow = Math.max(0, ...line.boxes.map(box => box.entity.padding - BOX_PADDING));
    const ceiling = y + (y ? LINE_GAP : 0) + (line.arcs.length ? 14 + assignLanes(line.arcs) * ARC_LANE : 2);
    const top = ceiling + grow, bottom = top + TEXT_HEIGHT + grow;
    y = bottom + 2 + assignLanes(line.boxes.filter(box => box.label)) * TYPE_LANE;
    for (const box of line.boxes.toSorted((a, b) => b.entity.padding - a.entity.padding)) {
      boxes.push(drawBox({ lane: 0, ...box }, top, bottom, mirror));
    }
    for (const { x, text } of line.runs) words.push(svg("text", { x: mirror(x), y: top + 16, direction }, text));
    for (const piece of line.arcs) arcs.push(drawArc(piece, top, ceiling, mirror));
  }
  return svg("svg", { width, height: y + 2 },
    boxes, svg("g", { class: "words", style: `font: ${TEXT_FONT}` }, words),
    arcs.map(([line]) => line), arcs.map(([, label]) => label));
}
