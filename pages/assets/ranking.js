export default function ({ data, parentElement, setTriggerValue }) {
  const holder =
    parentElement.querySelector(".ranking-holder") ??
    parentElement.appendChild(Object.assign(document.createElement("div"), { className: "ranking-holder" }));
  if (holder.drawn !== data) {
    holder.innerHTML = holder.drawn = data;
  }
  // The table takes the room that is left, so that the page itself need not scroll.
  holder.style.setProperty("--top", `${holder.getBoundingClientRect().top + (holder.closest("section")?.scrollTop ?? 0)}px`);
  holder.onclick = (event) => {
    const row = event.target.closest("[data-option]");
    if (row) setTriggerValue("opened", row.dataset.option);
  };
}
