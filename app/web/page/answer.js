// A run's answer is worded for the command line. Here it is put in the page's terms.
import { t } from "./words.js";

const FIELDS = { week: "week", column: "columns", encoding: "encoding" };

export const filesOf = (run) => (Array.isArray(run.data?.files) ? run.data.files.map(String) : []);

/** Without what the page has buttons for: the commands that go on, and a list of the server's files with its label. */
export function answerOf(run) {
  const [lines, files] = [run.answer.split("\n"), new Set(filesOf(run))];
  const isFile = (line) => files.has(line?.trim());
  const isShown = (line, at) =>
    !/skillway approve [0-9a-f]{12}/.test(line) && !isFile(line) && !(/[:：]$/.test(line) && isFile(lines[at + 1]));
  const answer = lines
    .filter(isShown)
    .join("\n")
    .replace(/ ?To [a-z ]+: skillway resume [0-9a-f]{12}/, "")
    .trim();
  return run.request === "weekly_report" ? withFieldsForFlags(answer) : answer;
}

function withFieldsForFlags(answer) {
  const named = (field, value) => `[${t("moreOptions")} › ${t(field)}${value ? `: ${value}` : ""}]`;
  return answer
    .replace(/--date-order (dmy|mdy)/g, (_, order) => named("dateOrder", t(order)))
    .replace(/--column "([^"]*)"/g, (_, value) => named("columns", value))
    .replace(/--(week|column|encoding)\b/g, (_, flag) => named(FIELDS[flag]));
}
