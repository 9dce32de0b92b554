// Touches only what differs. That repaints faster, and keeps the scroll position and the focus.
function patch(shown, wanted) {
  const nodes = [...wanted.childNodes];
  [...shown.childNodes].slice(nodes.length).forEach((extra) => extra.remove());
  nodes.forEach((node, place) => {
    const old = shown.childNodes[place];
    if (!old) shown.append(node);
    else if (old.isEqualNode(node)) return;
    else if (node.hasChildNodes() && old.cloneNode().isEqualNode(node.cloneNode())) {
      patch(old, node);
    } else old.replaceWith(node);
  });
}

export default function ({ data, parentElement, setTriggerValue }) {
  let holder = parentElement.querySelector(".ranking-holder");
  if (!holder) {
    holder = parentElement.appendChild(document.createElement("div"));
    holder.className = "ranking-holder";
  }
  const wanted = document.createElement("template");
  wanted.innerHTML = data;
  patch(holder, wanted.content);
  // The table takes the room that is left, so that the page itself need not scroll.
  requestAnimationFrame(() => {
    const top = holder.getBoundingClientRect().top + (holder.closest("section")?.scrollTop ?? 0);
    holder.style.setProperty("--top", `${top}px`);
  });
  holder.onclick = (event) => {
    const row = event.target.closest("[data-option]");
    if (row) setTriggerValue("opened", row.dataset.option);
  };
}
