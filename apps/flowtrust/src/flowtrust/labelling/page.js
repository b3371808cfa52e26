// Users' text only ever becomes text nodes.
const byId = (id) => document.getElementById(id);
let state = null;
let supported = []; // a label for each sentence so far
let queue = Promise.resolve(); // so that quick key presses are taken in order
let advising = false;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.dir = tag === "p" ? "auto" : "";
  made.append(...children);
  return made;
}

// Offsets count code points, as Python does, and JavaScript's strings do not.
function pieces(text, spans, wrap) {
  const letters = [...text];
  const cut = (start, end) => letters.slice(start, end).join("");
  let last = 0;
  const nodes = spans.flatMap(({ start, end }, at) => {
    const before = cut(last, start);
    last = end;
    return [before, wrap(cut(start, end), at)];
  });
  return [...nodes, cut(last)];
}

function sentence(text, at) {
  const span = element("span", text || "(an empty answer)");
  if (at < supported.length) span.className = supported[at] ? "yes" : "no";
  if (at === supported.length) span.ariaCurrent = "true";
  return span;
}

function draw() {
  const { row, counts } = state;
  byId("counts").textContent = `Saved: ${counts.certify} to certify on, ${counts.learn} to learn from.`;
  byId("done").hidden = row !== null;
  document.querySelector("main").hidden = row === null;
  if (row === null) return;
  byId("history").replaceChildren(...row.history.map((turn) => element("p", `${turn.role}: ${turn.content}`)));
  byId("question").textContent = row.question || "(none)";
  byId("answer").replaceChildren(...pieces(row.answer, row.sentences, sentence));
  const [nearest, start, end] = row.sentences[supported.length].source ?? [];
  const sources = row.context.map(({ text, id, title }, at) => element(
    "div",
    element("h3", [`[${at + 1}]`, title, id].filter(Boolean).join(" ")),
    element("p", ...pieces(text, at === nearest ? [{ start, end }] : [], (words) => element("mark", words))),
  ));
  byId("sources").replaceChildren(...(sources.length ? sources : ["Nothing was retrieved."]));
  for (const one of document.querySelectorAll("mark, [aria-current]")) one.scrollIntoView({ block: "nearest" });
}

async function ask(route, body) {
  const reply = await fetch(route, body && { method: "POST", body: JSON.stringify(body) })
    .catch(() => Promise.reject(new Error("Not saved: flowtrust label has stopped.")));
  const content = await reply.json();
  if (!reply.ok) throw new Error(content.error);
  return content;
}

// The count can take a second, so it is asked for apart, and one request at a time.
async function advise() {
  if (advising) return;
  advising = true;
  for (let seen = null; seen !== state; ) {
    seen = state;
    byId("advice").textContent = await ask("advice").catch(() => "");
  }
  advising = false;
}

async function load(route, body) {
  state = await ask(route, body);
  supported = [];
  advise();
}

async function mark(fine) {
  if (state.row === null) return;
  const all = [...supported, fine];
  if (all.length < state.row.sentences.length) supported = all;
  else await load("label", { key: state.row.key, supported: all });
}

async function back() {
  if (supported.length) supported.pop();
  else if (state.can_undo) await load("undo", {});
}

function run(action) {
  queue = queue.then(action).then(
    () => { byId("error").textContent = ""; draw(); },
    (error) => { byId("error").textContent = error.message; },
  );
}

const actions = { yes: () => mark(true), no: () => mark(false), back };
const keys = { y: "yes", n: "no", backspace: "back" };
for (const [id, action] of Object.entries(actions)) byId(id).onclick = () => run(action);
addEventListener("keydown", (event) => {
  const action = actions[keys[event.key.toLowerCase()]];
  // A held key would label rows that nobody read.
  if (action && !(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) run(action);
});
run(() => load("state"));
