// Filters, sorts and pages the records. Only the cards of one page exist at a time.

const PAGE_SIZE = 20;
const CARD_INSET = 48; // a card's padding and border, and room for a scroll bar
const [form, cards, pager, previous, next, position] =
  ["filters", "cards", "pager", "previous", "next", "position"].map(id => document.getElementById(id));
const fields = form.elements;

function unpack([id, text, entities, answers], index) {
  return {
    number: index + 1, id, text,
    searchable: `${id ?? ""}\n${text}`.toLowerCase(),
    entities: entities.map(([start, end, type, score, objectType, goldType]) =>
      ({ start, end, type, score, objectType, goldType })),
    answers: answers.map(([subject, object, predicted, gold, score, outcome, route], index) =>
      ({ index, subject, object, predicted, gold, score, outcome, route })),
  };
}

const records = data.records.map(unpack);
let selected = [], page = 0, matches, drawnWidth;

function select() {
  const { gold, predicted, outcome, order, search } = Object.fromEntries(new FormData(form));
  const query = search.trim().toLowerCase(), number = +/^#(\d+)$/.exec(query)?.[1];
  matches = answer => (!gold || answer.gold === gold) && (!predicted || answer.predicted === predicted) &&
    (!outcome || (outcome === "mistake" ? isMistake(answer) : answer.outcome === outcome));
  selected = records.filter(record => (number ? record.number === number : record.searchable.includes(query)) &&
    (!(gold || predicted || outcome) || record.answers.some(matches)));
  if (order) {
    const sign = order === "high" ? -1 : 1;
    const keys = new Map(selected.map(record => [record, record.answers.filter(matches).reduce(
      (best, answer) => (answer.score === null ? best : Math.min(best, sign * answer.score)), 2)]));
    selected.sort((a, b) => keys.get(a) - keys.get(b));
  }
  turnTo(0);
}

function turnTo(number) {
  page = number;
  drawnWidth = cards.clientWidth;
  const first = page * PAGE_SIZE, shown = selected.slice(first, first + PAGE_SIZE);
  cards.replaceChildren(...shown.map(record => makeCard(record, matches, Math.max(240, drawnWidth - CARD_INSET))));
  const [from, to, total] = [first + 1, first + shown.length, selected.length].map(count => count.toLocaleString("en"));
  position.textContent = shown.length ? `${from} to ${to} of ${total} records` : "No record matches.";
  previous.disabled = page === 0;
  next.disabled = first + PAGE_SIZE >= selected.length;
}

function addOptions(field, options) {
  fill(field, {}, [["", "any"], ...options].map(([value, name]) => html("option", { value }, name)));
}

for (const name of ["gold", "predicted"]) {
  const labels = new Set([...data.relations, ...records.flatMap(record => record.answers.map(answer => answer[name]))]);
  addOptions(fields[name], [...labels].sort().map(label => [label, label]));
}
addOptions(fields.outcome, [["mistake", "any mistake"], ...Object.entries(data.outcomes)]);
for (const label of form.querySelectorAll("[data-needs-gold]")) label.hidden = !data.hasGold;
// A few records in a notebook need no controls.
form.hidden = pager.hidden = Boolean(window.frameElement) && records.length <= PAGE_SIZE;

form.oninput = select;
form.onsubmit = event => event.preventDefault();
for (const [button, step] of [[previous, -1], [next, 1]]) {
  button.onclick = () => {
    turnTo(page + step);
    form.scrollIntoView();
  };
}
for (const link of document.querySelectorAll("[data-filters]")) {
  link.onclick = () => {
    form.reset();
    for (const [name, value] of Object.entries(JSON.parse(link.dataset.filters))) fields[name].value = value;
    select();
  };
}
select();
new ResizeObserver(() => requestAnimationFrame(() => {
  if (Math.abs(cards.clientWidth - drawnWidth) > 18) turnTo(page);
  if (window.frameElement) window.frameElement.style.height = `${document.documentElement.offsetHeight + 2}px`;
})).observe(document.body);
