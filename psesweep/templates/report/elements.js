// The controls and the frame of a chart. Users' text only ever goes into text nodes.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const text = (words, x, y, anchor, more = {}) => shape("text", { x, y, "text-anchor": anchor, ...more }, words);

class Chart {
  constructor(figure) {
    this.figure = figure;
    this.part = (name) => figure.querySelector(`.${name}`);
  }

  // Each control is returned as a function that gives its present value.
  menu(name, title, options, chosen, part = "controls") {
    const select = html("select", { name }, ...options.map((option) => html("option", {}, option)));
    select.selectedIndex = chosen;
    this.part(part).append(html("label", {}, html("span", {}, title), select));
    return () => select.selectedIndex;
  }

  optionalColumn(name, title, columns, chosen) {
    if (!columns.length) return () => undefined;
    const picked = this.menu(name, title, ["–", ...columns.map((c) => c.name)], (chosen ?? -1) + 1);
    return () => columns[picked() - 1];
  }

  // A column with its own switch for a logarithmic scale, which starts as suits the column.
  axis(name, title, columns, chosen) {
    const picked = this.menu(name, title, columns.map((column) => column.name), chosen);
    const log = html("input", { type: "checkbox", name: `${name}-log` });
    const menu = this.part("controls").lastChild;
    this.part("controls").append(html("span", { class: "axis" }, menu, html("label", {}, log, "log")));
    const suit = () => Object.assign(log, { checked: columns[picked()].log, disabled: !!columns[picked()].labels });
    menu.addEventListener("change", suit);
    suit();
    return () => ({ ...columns[picked()], log: log.checked });
  }

  // Holds parameters at one value. It gives the test of a row.
  filters(parameters) {
    const held = parameters
      .filter((column) => column.swept && !column.scattered && distinct(column.values).length <= 200)
      .map((column) => {
        const all = levels(column, Infinity);
        return [all, this.menu(`only-${column.name}`, column.name, ["all", ...all.labels], 0, "filters")];
      });
    this.part("filters").hidden = !held.length;
    return () => {
      const wanted = held.map(([all, picked]) => [all, picked() - 1]).filter(([, level]) => level >= 0);
      return (row) => wanted.every(([all, level]) => all.of(row) === level);
    };
  }

  // Calls `draw` now and after each change. It returns the sentences of the caption.
  keepDrawn(draw) {
    const redraw = () => {
      this.part("plot").replaceChildren();
      this.part("legend").replaceChildren();
      this.part("said").textContent = draw().filter(Boolean).join(" ");
    };
    this.figure.addEventListener("change", redraw);
    window.addEventListener("resize", redraw);
    redraw();
  }

  title(words) {
    this.figure.querySelector("h3").textContent = words;
    this.part("plot").setAttribute("aria-label", words);
  }

  legend(column, series) {
    if (!column) return;
    const swatch = (level) => html("i", { style: `background: ${series.colours[level]}` });
    const entries = series.labels.map((label, level) => html("span", {}, swatch(level), label));
    this.part("legend").append(html("b", {}, column.name), ...entries);
  }

  // Panels side by side on the same two scales. Each has `add`, and `x` and `y` to place a value.
  panels(across, up, titles, { right = 12, grid = true } = {}) {
    const width = Math.max(this.part("plot").clientWidth, 320, 150 * titles.length);
    const [height, top, bottom, gap] = [310, titles[0] ? 22 : 8, 268, 18];
    const upTicks = up.ticks(bottom - top, true);
    const left = 30 + 7 * Math.max(2, ...upTicks.map(([, label]) => label.length));
    const each = (width - left - right + gap) / titles.length - gap;
    const svg = shape("svg", { viewBox: `0 0 ${width} ${height}` });
    const y = (value) => +(bottom - up.share(value) * (bottom - top)).toFixed(1);
    svg.append(
      text(clipped(up.name, 40), -(top + bottom) / 2, 12, "middle", { transform: "rotate(-90)" }),
      text(across.name, (left + width - right) / 2, height - 4, "middle"),
      ...upTicks.map(([value, label]) => text(label, left - 6, y(value) + 4, "end", { class: "y-tick" })),
    );
    this.part("plot").append(svg);
    return titles.map((title, place) => {
      const start = left + place * (each + gap);
      const x = (value) => +(start + across.share(value) * each).toFixed(1);
      const ticks = across.ticks(each, false);
      const rules = [...upTicks.map(([v]) => `M${start} ${y(v)}h${each}`), ...ticks.map(([v]) => `M${x(v)} ${top}V${bottom}`)];
      svg.append(
        shape("path", { class: "grid", d: grid ? rules.join("") : "" }),
        shape("path", { class: "frame", d: `M${start} ${top}V${bottom}h${each}` }),
        text(clipped(title, Math.floor(each / 6.5)), start + each / 2, 13, "middle"),
        ...ticks.map(([value, label]) => text(label, x(value), bottom + 17, "middle", { class: "x-tick" })),
      );
      return { x, y, top, bottom, end: start + each, add: (...shapes) => svg.append(...shapes) };
    });
  }
}
