// A run: live while it goes on, then its answer, approvals, files and trace.
import { api, underWay, watch } from "./api.js";
import { answerOf, filesOf } from "./answer.js";
import { approvalCard } from "./approval.js";
import { attempt, button, chip, duration, failure, fill, h, when } from "./dom.js";
import { followPending, refreshPending } from "./inbox.js";
import { t } from "./words.js";

/** `traced` opens the steps. `revealed` scrolls to the outcome. */
export function runPanel(first, { traced = false, revealed = false } = {}) {
  const panel = h("section.stack.run", { "data-run": first.id });
  let current = first;
  const show = async (run) => {
    current = run;
    try {
      if (underWay(run)) {
        current = await live(panel, run);
        refreshPending().catch(() => {});
      }
      fill(panel, settled(current, show, traced));
      if (revealed && run === first) panel.scrollIntoView({ behavior: "smooth" });
    } catch (error) {
      panel.append(failure(error));
    }
  };
  // Someone else may decide while this is open.
  followPending(panel, async (items) => {
    const looked = current;
    if (
      underWay(looked) ||
      looked.pending.every(({ id, state }) => items.some((item) => item.id === id && item.state === state))
    )
      return;
    const run = await api(`runs/${first.id}`).catch(() => looked);
    const changed = run.status !== looked.status || JSON.stringify(run.pending) !== JSON.stringify(looked.pending);
    if (current === looked && changed) show(run);
  });
  show(first);
  return panel;
}

function live(panel, run) {
  const [steps, answer] = [h("ol.steps"), h("p.answer", { "aria-live": "polite" })];
  const lines = new Map();
  fill(panel, h(".card", null, heading({ ...run, status: "running" }), steps, answer));
  return watch(run.id, (event) => {
    if (event.type === "token") return answer.append(event.text);
    const line = ["call", "result", "progress"].includes(event.type) ? callLine(event) : eventLine(event);
    if (!line) return;
    if (event.type === "call") fill(answer);
    if (lines.has(event.id)) lines.get(event.id).replaceWith(line);
    else steps.append(line);
    if (event.id) lines.set(event.id, line);
  });
}

function settled(run, show, traced) {
  const files = filesOf(run).map((path, at) => ({
    name: path.split(/[\\/]/).pop(),
    href: `api/runs/${run.id}/files/${at}`,
  }));
  const page = files.find((file) => file.name.endsWith(".html"));
  const hasData = files.length === 0 && Object.values(run.data ?? {}).some((value) => value !== null);
  // With no model to put a result into words, a short answer leaves the data to speak.
  const wordless = run.status === "done" && !run.usage.model_calls && !run.answer.split("\n\n")[0].includes("\n");
  const [steps, messages] = [trace(run), h(".messages")];
  const card = h(
    ".card",
    null,
    heading(run),
    h(`p.answer.${run.status}`, { role: "status" }, answerOf(run)),
    run.alerts.map((alert) => h("p.notice", null, alert.message)),
    files.length > 0 &&
      h(
        ".buttons",
        null,
        files.map(({ name, href }) => h("a.button.quiet", { href, download: name }, `↓ ${name}`)),
      ),
    run.resumable &&
      h(
        ".buttons",
        null,
        button("primary", t("resume"), () =>
          attempt(card, messages, async () => show(await api(`runs/${run.id}/resume?wait=0`, {}))),
        ),
      ),
    hasData &&
      h(
        "details",
        { open: wordless && !traced },
        h("summary", null, t("data")),
        h("pre.preview", { tabIndex: 0 }, JSON.stringify(run.data, null, 2)),
      ),
    steps.length > 0 &&
      h(
        "details",
        { open: traced },
        h("summary", null, t("steps", steps.length)),
        h("ol.steps", null, steps),
        usage(run),
      ),
    messages,
  );
  return [card, run.pending.map((item) => approvalCard(item, show)), page && frame(page)];
}

const heading = (run) => h(".heading", null, h("h2", null, run.request), chip(run.status), when(run.created_at));

function usage({ usage }) {
  return (
    usage.model_calls > 0 &&
    h("p.muted", null, t("usage", usage.model_calls, usage.prompt_tokens, usage.completion_tokens))
  );
}

/** The sandbox lets nothing run. It stays on our origin only so that its height can be read. */
function frame({ name, href }) {
  const element = h("iframe.document", { sandbox: "allow-same-origin", title: name, src: href });
  const fit = () => {
    const root = element.contentDocument?.documentElement;
    if (root?.offsetHeight) element.style.height = `${root.offsetHeight + 2}px`;
  };
  element.onload = fit;
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(element);
  return element;
}

function trace(run) {
  const moments = [
    ...run.calls.map((call) => [call.started_at ?? Infinity, callLine(call)]),
    ...run.events.map((event) => [event.started_at ?? event.at, eventLine(event)]),
  ];
  return moments
    .filter(([, line]) => line)
    .sort(([one], [other]) => one - other || 0)
    .map(([, line]) => line);
}

function line(look, text, aside, ...details) {
  const row = [h("span.what", null, text), aside && h("span.muted", null, aside)];
  const more = details.filter(Boolean).map((detail) => h("pre.preview", null, detail));
  return h(
    `li.${look}`,
    null,
    more.length ? h("details", null, h("summary.row", null, row), more) : h(".row", null, row),
  );
}

function callLine(call) {
  if (call.type === "progress") return line("running", call.skill, `${call.done} / ${call.total}`);
  const look = call.type === "call" ? "running" : call.status;
  const element = line(
    look,
    call.skill,
    call.duration_ms === null ? t(look) : duration(call.duration_ms),
    JSON.stringify(call.args, null, 2),
    call.result,
    call.stack,
  );
  element.classList.toggle("nested", Boolean(call.parent));
  return element;
}

function eventLine(event) {
  switch (event.type) {
    case "route":
      return line(
        "note",
        t("route", [...event.shortlist, ...event.recent].join(", ") || t("noSkill")),
        `${Math.round(event.confidence * 100)}%`,
      );
    case "model":
      return line("note", t("model", event.purpose), duration(event.duration_ms));
    case "edit":
      return line(
        "note",
        t("edited", event.by),
        null,
        `${JSON.stringify(event.before)}\n→ ${JSON.stringify(event.after)}`,
      );
    case "approval": {
      // The call's own line tells the rest.
      if (event.by === "policy" || (!event.by && ["running", "done", "failed", "pending"].includes(event.state)))
        return null;
      const state = event.by ? t("by", t(event.state), event.by) : t(event.state);
      return line("note", [t("approval", event.skill, state), event.note].filter(Boolean).join(" · "));
    }
    default:
      return (event.message ?? event.cause) && line("error", event.message ?? event.cause);
  }
}
