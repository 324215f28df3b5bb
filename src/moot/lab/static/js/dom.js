// Builds elements. Children that are strings become text nodes, so no text is ever markup.

function build(create, selector, attributes, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** html("p.note", {title: "…", onclick() {}, "--share": 0.5}, ...children) */
export function html(selector, attributes = {}, ...children) {
  return build((tag) => document.createElement(tag), selector, attributes, children);
}

export function svg(selector, attributes = {}, ...children) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, selector, attributes, children);
}

/** Replace an element's children. Lists are flattened, and false or missing ones left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function icon(name) {
  return svg("svg.icon", { "aria-hidden": "true" }, svg("use", { href: `#${name}` }));
}
