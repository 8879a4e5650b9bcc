// One record's card: its drawing, and a table of its answers with the route that each took.

const data = JSON.parse(document.getElementById("data").textContent);
const MAX_ARCS = 10, MAX_ROWS = 200, MAX_CHARACTERS = 10000, MAX_ALLOWED = 4;

const percent = score => (score === null ? "" : ` ${Math.round(100 * score)}%`);
const isMistake = answer => data.hasGold && answer.outcome !== "right";
// Steps of the golden ratio keep the hues of any number of types apart. Red is kept for mistakes.
const hueOf = type => Math.round(35 + 275 * ((0.65 + 0.382 * Math.max(0, data.types.indexOf(type))) % 1));
const mentionOf = ({ start, end }, characters) => characters.slice(start, end).join("");

function kindOf(answer) {
  if (!isMistake(answer)) return answer.outcome;
  return answer.predicted === data.negative ? "missed" : "wrong";
}

function arcOf(answer) {
  const kind = kindOf(answer), relation = kind === "missed" ? answer.gold : answer.predicted;
  const label = (kind === "wrong" ? "✗ " : "") + shorten(relation, 32) + (kind === "missed" ? " missed" : "");
  return { ...answer, kind, label, isSymmetric: data.symmetric.includes(relation) };
}

function boxOf(entity, index, chosen, characters) {
  const isMistyped = entity.type && entity.goldType && entity.type !== entity.goldType;
  const typed = entity.type ? shorten(entity.type, 24) + percent(entity.score) : "";
  const label = isMistyped ? `✗ ${typed}, gold ${shorten(entity.goldType, 24)}` : typed;
  const classes = `${isMistyped ? "mistyped" : ""} ${index === chosen ? "chosen" : ""}`;
  return { ...entity, index, label, classes, hue: hueOf(entity.type), name: shorten(mentionOf(entity, characters), 20) };
}

function typeChip(entity, isObject) {
  // A model with a typer for objects records the confidence only of the type as a subject.
  const [type, score] = isObject && entity.objectType ? [entity.objectType, null] : [entity.type, entity.score];
  return html("bdi", { class: "type", style: `--hue: ${hueOf(type)}` }, (type ?? "untyped") + percent(score));
}

function allowedCell(answer) {
  const { allowed } = data.routes[answer.route], more = allowed.length - MAX_ALLOWED;
  const listed = allowed.slice(0, MAX_ALLOWED).join(", ") + (more > 0 ? ` and ${more} more` : "");
  const isDetour = answer.predicted !== data.negative && !allowed.includes(answer.predicted);
  return html("td", { title: allowed.join(", ") },
    allowed.length === data.relations.length ? "all relations" : listed || "nothing",
    isDetour ? " (answered through less likely types)" : null);
}

function answerTable(answers, entities, characters) {
  const mention = entity => html("td", {}, html("bdi", {}, shorten(mentionOf(entity, characters), 60)));
  const hasTypes = data.types.length > 0;
  const names = ["subject", "predicted", "object", hasTypes && "route", hasTypes && "route allows", data.hasGold && "outcome"];
  const rows = answers.map(answer => {
    const subject = entities[answer.subject], object = entities[answer.object];
    const gold = isMistake(answer) && answer.gold !== data.negative ? `, gold is ${answer.gold}` : "";
    return html("tr", { "data-answer": answer.index },
      mention(subject),
      html("td", { class: kindOf(answer) }, html("bdi", {}, answer.predicted), percent(answer.score)),
      mention(object),
      hasTypes ? [html("td", { class: "route" }, typeChip(subject, false), " → ", typeChip(object, true)), allowedCell(answer)] : null,
      data.hasGold ? html("td", { class: kindOf(answer) }, data.outcomes[answer.outcome] + gold) : null);
  });
  return html("table", {}, html("tr", {}, names.filter(Boolean).map(name => html("th", {}, name))), rows);
}

// `matches` says which answers the filters asked for. Those come first, then mistakes, then the surest.
function makeCard(record, matches, width) {
  const card = html("article", { class: "card" }), characters = Array.from(record.text);
  const ranked = record.answers.toSorted(
    (a, b) => matches(b) - matches(a) || isMistake(b) - isMistake(a) || b.score - a.score);
  let chosen = null;

  function draw() {
    const answers = ranked.filter(answer => chosen === null || answer.subject === chosen || answer.object === chosen);
    const notes = [
      `#${record.number}`,
      record.id,
      !ranked.length && "no relation",
      chosen !== null && "one entity's relations: click it again for all",
      answers.length > MAX_ARCS && `${MAX_ARCS} of ${answers.length} arcs drawn: click an entity for its own`,
      answers.length > MAX_ROWS && `${MAX_ROWS} answers listed`,
      characters.length > MAX_CHARACTERS && `the first ${MAX_CHARACTERS.toLocaleString("en")} characters drawn`,
    ];
    const boxes = record.entities.map((entity, index) => boxOf(entity, index, chosen, characters));
    const drawing = drawSentence(characters.slice(0, MAX_CHARACTERS), boxes, answers.slice(0, MAX_ARCS).map(arcOf), width);
    const scrolled = card.querySelector(".scroll")?.scrollTop ?? 0;
    card.replaceChildren(
      html("p", { class: "note" }, notes.filter(Boolean).join(" · ")),
      html("div", { class: "scroll" }, drawing),
      answers.length ? html("div", { class: "scroll" }, answerTable(answers.slice(0, MAX_ROWS), record.entities, characters)) : "");
    card.querySelector(".scroll").scrollTop = scrolled;
  }

  function light(answer) {
    for (const node of card.querySelectorAll("[data-answer], [data-entity]")) {
      const { answer: index, entity } = node.dataset;
      const isLit = answer && (+index === answer.index || +entity === answer.subject || +entity === answer.object);
      node.classList.toggle("lit", Boolean(isLit));
    }
  }

  card.onclick = ({ target }) => {
    const entity = target.closest("[data-entity]")?.dataset.entity;
    if (entity === undefined) return;
    chosen = chosen === +entity ? null : +entity;
    draw();
  };
  card.onmouseover = ({ target }) => light(record.answers[target.closest("[data-answer]")?.dataset.answer]);
  card.onmouseleave = () => light(null);
  draw();
  return card;
}
