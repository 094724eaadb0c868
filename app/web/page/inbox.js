import { api, watch } from "./api.js";
import { answerOf } from "./answer.js";
import { approvalCard } from "./approval.js";
import { chip, failure, fill, h } from "./dom.js";
import { t } from "./words.js";

const followers = new Set();
let [looks, latestAnswered] = [0, 0];

/** Calls `follow` with the waiting writes at each look, until `element` has left the page. */
export function followPending(element, follow) {
  followers.add({ element, follow, shown: false });
}

export async function refreshPending() {
  const look = ++looks;
  const items = await api("pending");
  // A slow answer must not undo a later one.
  if (look < latestAnswered) return items;
  latestAnswered = look;
  for (const follower of followers) {
    // The report and ask views are put aside and come back, and so do the runs in them.
    if (follower.shown && !follower.element.isConnected && !follower.element.closest(".kept"))
      followers.delete(follower);
    else follower.follow(items);
    follower.shown ||= follower.element?.isConnected;
  }
  return items;
}

export async function inboxView(linked) {
  const [list, empty] = [h(".stack"), h("p.empty", null, t("nothingWaits"))];
  const cards = new Map();
  // No card is redrawn or taken away, and new ones go last: an edit is not lost, and no button moves under a finger.
  const show = (items) => {
    const waiting = new Map(items.map((item) => [`${item.id} ${item.state}`, item]));
    for (const [key, card] of cards) {
      if (waiting.has(key)) continue;
      if (!card.dataset.decided) conclude(card, chip("stopped", t("over")), h("p.muted", null, t("decidedElsewhere")));
      cards.delete(key);
    }
    for (const [key, item] of waiting) {
      if (cards.has(key)) continue;
      const card = approvalCard(item, (run) => showOutcome(card, run), { linksToRun: true });
      card.classList.toggle("linked", item.id === linked);
      cards.set(key, card);
      list.append(card);
    }
    empty.hidden = items.length > 0;
  };
  const items = await refreshPending();
  show(items);
  followPending(list, show);
  const gone = linked && !items.some((item) => item.id === linked);
  return h(".stack", null, h("h1", null, t("inboxTitle")), gone && h("p.notice", null, t("notWaiting")), list, empty);
}

function conclude(card, status, ...words) {
  card.classList.remove("approval", "linked");
  card.querySelector(".chip").replaceWith(status);
  fill(card.querySelector(".controls"), words);
}

async function showOutcome(card, run) {
  conclude(card, chip("running"));
  try {
    const ended = await watch(run.id, () => {});
    conclude(card, chip(ended.status), h("p.answer", { role: "status" }, answerOf(ended)));
    await refreshPending();
  } catch (error) {
    card.append(failure(error));
  }
}
