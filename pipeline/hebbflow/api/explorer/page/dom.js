// The one way that elements are made. A string child is a text node, so stored text is never markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function h(tag, { style = {}, ...attributes }, ...children) {
  const element = ["svg", "polyline", "line"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  element.append(...present(children));
  return element;
}

/** Replaces an element's content. Focus that was inside it stays with it, not with the top of the page. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement);
  element.replaceChildren(...present(children));
  if (focused) element.focus();
}

export const empty = (title, ...advice) => h("div", { class: "empty" }, h("h3", {}, title), h("p", {}, advice));

export const failure = (error, retry) =>
  h(
    "div",
    { class: "empty", role: "alert" },
    h("h3", { class: "problem" }, "That did not work"),
    h("p", {}, error.message),
    h("button", { onclick: () => retry() }, "Try again"),
  );

/** Shows a modal dialog, and resolves to whether it was answered with yes. */
export function agreed(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
