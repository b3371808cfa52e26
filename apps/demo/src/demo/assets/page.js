// The browser's half: the visitor's own text, the risk, and the order of requests.
window.demo = (() => {
  const find = (selector) => document.querySelector(selector);
  const flag = (name, on) => document.body.classList.toggle(`demo-${name}`, on);
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
  const boxes = () => ["question", "passages", "answer"].map((id) => find(`#${id} :is(textarea, input)`));
  const form = () => boxes().map((box) => box.value);
  const isBlank = (texts) => !texts.join("").trim();

  // The visitor's text. It is kept for this tab alone, and never sent anywhere.

  let kept = null; // until the page has started
  const riskRule = document.head.appendChild(document.createElement("style"));

  function start() {
    kept = { drafts: [] };
    try { kept = JSON.parse(sessionStorage.getItem("flowtrust")) ?? kept; } catch { /* storage is off */ }
    if (kept.risk) find("#risk").value = kept.risk;
    if (kept.form && isBlank(form())) fill(kept.form);
    showDrafts();
    refresh();
  }

  function fill(texts) {
    for (const [at, box] of boxes().entries()) {
      box.value = texts[at];
      box.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }

  // Whatever the visitor wrote is set aside first, so nothing that replaces it can lose it.
  function replaceForm(texts) {
    const now = form();
    const examples = [...document.querySelectorAll("[data-example]")].map((one) => JSON.parse(one.dataset.example));
    if (!isBlank(now) && ![...examples, ...kept.drafts].some((one) => same(one, now))) kept.drafts.push(now);
    kept.drafts = kept.drafts.filter((one) => !same(one, texts));
    fill(texts);
    showDrafts();
  }

  const showDrafts = () => find("#drafts").replaceChildren(...kept.drafts.map(draftButton));

  function draftButton(texts, at) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    const start = [...(texts[1].trim() || texts.join(" ").trim()).slice(0, 60)].slice(0, 24).join("");
    button.append("Bring back my text: ", Object.assign(document.createElement("bdi"), { textContent: `${start}…` }));
    button.dataset.draft = at;
    return button;
  }

  function refresh() {
    if (!kept) return;
    Object.assign(kept, { form: form(), risk: find("#risk").value });
    try { sessionStorage.setItem("flowtrust", JSON.stringify(kept)); } catch { /* full, or off */ }
    // A rule of style holds for every later result too, from the moment that it is drawn.
    riskRule.textContent = `[data-risk]:not([data-risk="${kept.risk}"]) { display: none; }`;
    find("#risk-shown").value = `${kept.risk}%`;
    const asked = find("[data-asked]");
    flag("outdated", !!asked && !same(JSON.parse(asked.dataset.asked), kept.form));
  }

  // Requests. One is out at a time, and of those made meanwhile only the last is sent after it.

  let count = 0, running = null, latest = null;

  function ask(request) {
    if (running) {
      // A button acts on the result that it is part of, which is about to be replaced.
      const undoes = request.action === "restore" && latest.action !== "check";
      if ((request.action !== "check" && !undoes) || (request.form && same(request.form, latest.form))) return;
    }
    latest = { ...request, id: ++count };
    flag("busy", true);
    if (!running) send();
  }

  function send() {
    running = latest;
    find("#send").click();
  }

  function answered() {
    if (running !== latest) return send();
    running = null;
    flag("busy", false);
    flag("dismissed", false);
  }

  function resultChanged() {
    // Gradio updates the result in place, so what was chosen in the old one must be cleared.
    find("form.flowtrust")?.reset();
    for (const note of document.querySelectorAll("#outputs .demo-chips [role=status]")) note.textContent = "";
    refresh();
    if (!latest || find("[data-request]")?.dataset.request !== `${latest.id}`) return;
    const internals = latest.action === "follow" && find(".ft-internals");
    if (internals) internals.open = true;
    const news = internals || find("#outputs .flowtrust");
    const top = news.getBoundingClientRect().top;
    if (top < 0 || top > innerHeight / 2) news.scrollIntoView();
    if (latest.action !== "check") Object.assign(news, { tabIndex: -1 }).focus({ preventScroll: true });
  }

  // The result's own buttons.

  // The saved report gives the advice for the risk that is set.
  function saveReport(link) {
    const report = new DOMParser().parseFromString(link.dataset.report, "text/html");
    for (const other of report.querySelectorAll(`[data-risk]:not([data-risk="${kept.risk}"])`)) other.remove();
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob(["<!doctype html>\n", report.documentElement.outerHTML], { type: "text/html" }));
  }

  // navigator.clipboard is missing from a page that another machine serves over plain HTTP.
  function copy(button) {
    const put = (event) => { event.clipboardData.setData("text/plain", JSON.parse(button.dataset.copy)); event.preventDefault(); };
    document.addEventListener("copy", put);
    button.previousElementSibling.textContent = document.execCommand("copy") ? "Copied" : "This browser won't copy";
    document.removeEventListener("copy", put);
  }

  const clicks = {
    "[data-example]": ({ dataset }) => { replaceForm(JSON.parse(dataset.example)); check(); },
    "[data-draft]": ({ dataset }) => replaceForm(kept.drafts[dataset.draft]),
    "[data-action]": ({ dataset }) => ask({ action: dataset.action, sentence: dataset.index ? +dataset.index : null }),
    "[data-dismiss]": () => flag("dismissed", true),
    "[data-report]": saveReport,
    "[data-copy]": copy,
    ".ft-sentence > summary": (summary) => {
      const radio = find(`[name="sentence"][value="${summary.closest("[data-said]").dataset.said}"]`);
      if (radio) radio.checked = true;
    },
    ".ft-words label": ({ control }, byPointer) => {
      if (byPointer) setTimeout(() => find(`[data-read-by~="${control.value}"]`)?.scrollIntoView({ block: "nearest" }));
    },
  };

  document.addEventListener("input", refresh);
  document.addEventListener("click", ({ target, detail }) => {
    if (!kept && find("#examples")) start();
    for (const [selector, act] of Object.entries(clicks)) if (target.closest(selector)) act(target.closest(selector), detail > 0);
  });

  const check = () => ask({ action: "check", form: form() });

  const base64 = (file) => new Promise((read) => {
    const reader = new FileReader();
    reader.onloadend = () => read(reader.result?.split(",")[1] ?? "");
    reader.readAsDataURL(file);
  });

  return {
    start() { if (!kept) start(); },
    refresh, check, answered, resultChanged,
    request: () => JSON.stringify(running),
    // As JSON: each file's name, and its content unless the files have more than `limit` bytes.
    async chooseFiles(limit) {
      const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true, accept: ".txt,.md,.pdf,.docx" });
      await new Promise((chosen) => { picker.onchange = picker.oncancel = chosen; picker.click(); });
      flag("uploading", true);
      const read = async (file) => [file.name, (limit -= file.size) < 0 ? null : await base64(file)];
      return JSON.stringify(await Promise.all([...picker.files].map(read)));
    },
    filesRead() { flag("uploading", false); flag("dismissed", false); refresh(); },
  };
})();
