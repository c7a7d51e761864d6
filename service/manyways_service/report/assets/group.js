const METHOD_TITLES = new Map([
  ["grpo", "GRPO"], ["darling", "DARLING"], ["uniqueness", "Uniqueness"], ["rarity", "Rarity"], ["pass_at_k", "Pass@k"], ["dsdr", "DSDR"],
]);
const COLOURS = ["blue", "orange", "purple", "teal"];
const VERDICT_COLOURS = { correct: "green", wrong: "red", no_answer: "orange", timeout: "orange" };
const SHORT_RESPONSE = 80;
const [REWARDS, ADVANTAGES] = [0, 1];

const blocks = [...document.querySelectorAll("script[data-first]")];
const reading = { prompt: null, position: 0, group: null, kind: ADVANTAGES, block: null, unpacked: null };

async function loadGroup(number) {
  const block = blocks.findLast((own) => own.dataset.first <= number);
  if (block !== reading.block) {
    const bytes = Uint8Array.from(atob(block.textContent), (character) => character.charCodeAt(0));
    reading.unpacked = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
    reading.block = block;
  }
  return (await reading.unpacked)[number - block.dataset.first];
}

async function showGroup(prompt, position) {
  Object.assign(reading, { prompt, position });
  const [number, last] = [prompt.groups[position], prompt.groups.length - 1];
  byId("timeline").hidden = last === 0;
  Object.assign(byId("slider"), { max: last, value: position });
  byId("first-group").disabled = byId("previous-group").disabled = position === 0;
  byId("last-group").disabled = byId("next-group").disabled = position === last;
  const group = await loadGroup(number);
  if (reading.prompt !== prompt || reading.position !== position) return;
  reading.group = group;
  const strategies = byStrategy(group);
  const when = data.steps[number] == null ? "" : ` at step ${whole(data.steps[number])}`;
  const [size, found] = [unmasked(group), strategies.filter((own) => !own.masked).length];
  const sizes = [
    size > 0 && counted(size, "response"),
    size > 0 && group.clusters && counted(found, "strategy", "strategies"),
    size < group.verdicts.length && `${whole(group.verdicts.length - size)} masked`,
  ];
  show("group-title", `${sizes.filter(Boolean).join(", ")}${when}`);
  const facts = [last > 0 && `Group ${whole(position + 1)} of this prompt's ${whole(last + 1)}`, group.id && `id ${group.id}`, group.source];
  show("group-facts", facts.filter(Boolean).join(" · "));
  show(
    "problem",
    group.responses ? html("pre", {}, group.prompt) : muted("This group was scored with --no-text, so only its answers are here."),
    group.references.length > 0 && html("p", {}, muted("Reference: "), group.references.join("  or  ")),
    group.warnings.map((warning) => html("p", { class: "orange" }, warning)),
  );
  const isShort = largest((group.responses ?? group.answers).map((text) => text?.length)) < SHORT_RESPONSE;
  byId("strategies").classList.toggle("short", isShort);
  show("strategies", strategies.map((strategy) => strategyColumn(group, strategy)));
  byId("strategies").scrollLeft = 0;
  showPayouts();
}

const unmasked = (group) => group.verdicts.filter((_, index) => !group.masked?.[index]).length;

// The most used comes first, and masked responses last.
function byStrategy(group) {
  const [members, masked] = [[], []];
  group.verdicts.forEach((_, index) => (group.masked?.[index] ? masked : (members[group.clusters?.[index] ?? 0] ??= [])).push(index));
  const strategies = members.filter(Boolean).sort((a, b) => b.length - a.length).map((own, rank) => ({
    members: own,
    letter: rank < 26 ? String.fromCharCode(65 + rank) : `S${rank + 1}`,
    colour: COLOURS[rank % COLOURS.length],
  }));
  return masked.length ? [...strategies, { members: masked, letter: "–", colour: "muted", masked: true }] : strategies;
}

function verdictOf(group, index) {
  const [verdict, reason] = [group.masked?.[index] ? "masked" : group.verdicts[index], group.withheld?.[index]];
  return [
    html("b", { class: VERDICT_COLOURS[verdict] ?? "muted" }, verdict.replace("_", " ")),
    reason && html("span", { class: "withheld" }, `no bonus: ${reason.replaceAll("_", " ")}`),
  ];
}

const extrasOf = (group, index) =>
  group.masked?.[index] ? [] : group.extra_rewards.map(([name, column]) => [name, column[index]]).filter(([, value]) => value);

function strategyColumn(group, { members, letter, colour, masked }) {
  const [rewards, advantages] = group.paid[group.method];
  const copies = new Map();
  for (const index of members) {
    const columns = [group.responses, group.answers, group.verdicts, group.withheld, rewards, advantages];
    const key = JSON.stringify([columns.map((column) => column?.[index]), extrasOf(group, index)]);
    copies.set(key, [...(copies.get(key) ?? []), index]);
  }
  const card = ([index, ...others]) => {
    const text = group.responses?.[index] ?? group.answers[index] ?? "";
    const answer = group.answers[index];
    const numbers = [index, ...others].map((own) => `#${own + 1}`).join(" ");
    return html(
      "article",
      { class: "response" },
      html("p", {}, verdictOf(group, index), others.length > 0 && html("b", {}, `× ${others.length + 1}`), muted(numbers)),
      html("p", {}, html("span", {}, muted("reward "), precise(rewards[index])), html("span", {}, muted("advantage "), signed(advantages[index]))),
      html("p", {}, extrasOf(group, index).map(([name, value]) => html("span", {}, muted(`${name} `), precise(value)))),
      html("pre", {}, text),
      answer != null && answer !== text.trim() && html("p", {}, muted("answer"), answer),
    );
  };
  const name = group.clusters ? [html("b", { class: colour }, letter), ` ${group.strategies?.[members[0]] ?? ""}`] : "Not clustered";
  const share = [`${members.length} of ${unmasked(group)}`, group.evidence?.[members[0]]].filter(Boolean).join(" · ");
  const heading = masked ? ["Masked", muted("Left out of every figure")] : [name, muted(share)];
  return html("div", { class: "strategy panel", "--tint": `var(--${colour})` }, html("h3", {}, heading), [...copies.values()].map(card));
}

function showPayouts() {
  const { group, kind } = reading;
  showSwitch("payout-kinds", ["Rewards", "Advantages"], kind, (chosen) => {
    reading.kind = chosen;
    showPayouts();
  });
  const methods = [...new Set([...data.methods, group.method])];
  const columns = methods.map((method) => group.paid[method]?.[kind]);
  const scales = columns.map((column) => column && Math.max(largest(column.map(Math.abs)), 0.1));
  const paid = (index) => (column, at) => {
    if (!column) return html("td", { class: "paid muted" }, "–");
    const shade = { "--tint": `var(--${column[index] < 0 ? "red" : "green"})`, "--strength": `${(24 * Math.abs(column[index])) / scales[at]}%` };
    return html("td", { class: "paid", ...shade }, (kind === REWARDS ? precise : signed)(column[index]));
  };
  const row = ({ letter, colour }, index) => html(
    "tr",
    {},
    html("td", { class: "left muted" }, `#${index + 1}`),
    html("td", { class: "left" }, group.clusters ? html("b", { class: colour }, letter) : "–"),
    html("td", { class: "left wide" }, group.answers[index] ?? "–"),
    html("td", { class: "left" }, verdictOf(group, index)),
    columns.map(paid(index)),
  );
  const heading = (method) => html("th", { class: method === group.method ? "used" : null }, METHOD_TITLES.get(method) ?? method, method === group.method && " (scored)");
  show(
    "payouts",
    html("thead", {}, html("tr", {}, ["Response", "Strategy", "Answer", "Verdict"].map((title) => html("th", { class: "left" }, title)), methods.map(heading))),
    html("tbody", {}, byStrategy(group).map((strategy) => strategy.members.map((index) => row(strategy, index)))),
  );
  show("payout-note", payoutNote(group));
}

function payoutNote(group) {
  if (unmasked(group) === 0) return "Every response is masked, so no method pays this group.";
  if (["bad_reference", "unjudged"].includes(group.verdicts[0])) return "This group could not be judged, so no method pays it.";
  return [
    `Compare within a column. The other methods have their default parameters${group.has_history ? " and no history" : ""}.`,
    group.extra_rewards.length > 0 && "All include the extra rewards.",
    group.clusters && !group.is_checked && "This group was scored without the checks that withhold a bonus, so only DSDR's column can have them.",
    !group.clusters && "Some need clusters.",
    !group.paid.dsdr && group.responses && "For DSDR here, write the report with --dsdr all.",
  ].filter(Boolean).join(" ");
}

const moveTo = (position) => () => showGroup(reading.prompt, position());
byId("first-group").addEventListener("click", moveTo(() => 0));
byId("previous-group").addEventListener("click", moveTo(() => reading.position - 1));
byId("next-group").addEventListener("click", moveTo(() => reading.position + 1));
byId("last-group").addEventListener("click", moveTo(() => reading.prompt.groups.length - 1));
byId("slider").addEventListener("input", moveTo(() => byId("slider").valueAsNumber));
