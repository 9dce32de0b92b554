export default function ({ data, parentElement, setTriggerValue }) {
  const holder =
    parentElement.querySelector(".ranking-holder") ??
    parentElement.appendChild(Object.assign(document.createElement("div"), { className: "ranking-holder" }));
  if (holder.drawn !== data) {
    holder.innerHTML = holder.drawn = data;
  }
  holder.onclick = (event) => {
    const row = event.target.closest("[data-option]");
    if (row) setTriggerValue("opened", row.dataset.option);
  };
}
