// What the page does without the server: the risk, the visitor's own text, and choosing files.
window.demo = (() => {
  const find = (selector) => document.querySelector(selector);
  // Kept for this tab alone, and never sent anywhere.
  const recall = (name) => JSON.parse(sessionStorage.getItem(name));
  const keep = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

  function showAdvice(root) {
    const risk = find("#risk").value;
    for (const advice of root.querySelectorAll("[data-risk]")) advice.hidden = advice.dataset.risk !== risk;
  }

  function refresh() {
    showAdvice(document);
    find("#risk-shown").value = `${find("#risk").value}%`;
    const asked = find("[data-asked]");
    document.body.classList.toggle("demo-outdated", !!asked && !same(JSON.parse(asked.dataset.asked), recall("form")));
    document.body.classList.toggle("demo-has-draft", !!recall("draft"));
  }

  // The saved report gives the advice for the risk that is set.
  function saveReport(link) {
    const report = new DOMParser().parseFromString(link.dataset.report, "text/html");
    showAdvice(report);
    for (const other of report.querySelectorAll("[data-risk][hidden]")) other.remove();
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob(["<!doctype html>\n", report.documentElement.outerHTML], { type: "text/html" }));
  }

  const base64 = (file) => new Promise((read) => {
    const reader = new FileReader();
    reader.onloadend = () => read(reader.result?.split(",")[1] ?? "");
    reader.readAsDataURL(file);
  });

  document.addEventListener("input", ({ target }) => { if (target.id === "risk") refresh(); });
  document.addEventListener("click", ({ target, detail }) => {
    if (target.matches("[data-report]")) saveReport(target);
    const word = detail && target.closest(".ft-answer label")?.control.value;
    if (word) setTimeout(() => find(`[data-read-by~="${word}"]`)?.scrollIntoView({ block: "nearest" }));
  });

  return {
    formChanged(form) { keep("form", form.map((text) => text ?? "")); refresh(); },
    formBeforeReload() {
      document.body.classList.toggle("demo-has-draft", !!recall("draft"));
      return recall("form") ?? ["", "", ""];
    },
    showExample(form, example) {
      if (form.some((text) => text?.trim()) && !same(form, recall("example"))) keep("draft", form);
      keep("example", example);
      return example;
    },
    takeBack: () => recall("draft"),
    resultChanged() {
      // Gradio updates the result in place, so the word chosen in the old one must be cleared.
      find(".flowtrust")?.reset();
      refresh();
    },
    // On a phone the result is below the form.
    scrollToResult() {
      const top = find("#outputs").getBoundingClientRect().top;
      if (top < 0 || top > innerHeight / 2) find("#outputs").scrollIntoView({ behavior: "smooth" });
    },
    // As JSON: each file's name, and its content unless the files have more than `limit` bytes.
    async chooseFiles(limit) {
      const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true, accept: ".txt,.md,.pdf,.docx" });
      await new Promise((chosen) => { picker.onchange = picker.oncancel = chosen; picker.click(); });
      const read = async (file) => [file.name, (limit -= file.size) < 0 ? null : await base64(file)];
      return JSON.stringify(await Promise.all([...picker.files].map(read)));
    },
  };
})();
