// A field is disabled while the connection is down, which takes its focus without sending its text.
// With the focus back, the next click sends it as usual.
if (!window.refocus) {
  window.refocus = new MutationObserver(([change]) => change.target.disabled || change.target.focus());
  document.addEventListener("input", (event) => {
    window.refocus.disconnect();
    window.refocus.observe(event.target, { attributeFilter: ["disabled"] });
  });
}
