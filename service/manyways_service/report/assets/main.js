function showSplit(index) {
  const split = data.splits[index];
  const top = split.prompts[0];
  if (data.splits.length > 1) showSwitch("splits", data.splits.map(({ name }) => name || "no split"), index, showSplit);
  showOverview(split);
  showGroup(top, top.groups.length - 1);
  showPrompts(split);
}

showSplit(0);
