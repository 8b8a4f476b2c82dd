// The three charts: a result against a parameter, a heat map, and overlaid curves.

const MOST_COLOURS = 8, MOST_PANELS = 6, MOST_MARKERS = 600, MOST_CELLS_A_SIDE = 100;
const NOTHING = "There is nothing to draw for this choice.";

const drawable = (column, value) => value != null && (!column.log || value > 0);
const meanOf = (column, rows) => sum(rows.map((row) => column.values[row])) / rows.length;
const leftOut = (count) => count > 0 && `The logarithmic scale leaves out ${counted(count, "value")} of zero or less.`;
const tip = (words) => shape("title", {}, words);
const spelt = (column, value) => `${column.name} = ${column.labels?.[value] ?? shortNumber(value, 6)}`;

// Half the length of the error bar on the mean of these points, or 0 if it is unknown.
// The standard deviation is pooled over the points. The interval takes the points as fixed and
// only the replicates as random, with Welch and Satterthwaite's degrees of freedom.
function errorBar(result, rows, interval, t) {
  const points = rows.map((row) => [result.counts[row], result.deviations[row] ** 2]);
  if (!interval) return Math.sqrt(sum(points.map(([n, v]) => (n - 1) * v)) / sum(points.map(([n]) => n - 1))) || 0;
  const variance = sum(points.map(([n, v]) => v / n));
  if (!variance || points.some(([n]) => n < 2)) return 0;
  const freedom = Math.floor(1e-9 + 1 / sum(points.map(([n, v]) => (v / n / variance) ** 2 / (n - 1))));
  return (t[Math.min(freedom, t.length) - 1] * Math.sqrt(variance)) / rows.length;
}

function averaging(parameters, result, groups) {
  const varies = ({ values }) => groups.some((rows) => rows.some((row) => values[row] !== values[rows[0]]));
  const names = parameters.filter((column) => column.swept && varies(column)).map((column) => column.name);
  const over = [...(names.length > 4 ? [`${names.length} parameters`] : names), ...(result.counts ? ["replicates"] : [])];
  return over.length > 0 && `Mean over ${new Intl.ListFormat("en-GB").format(over)}.`;
}

function trend(chart, { parameters, results, choice, t }) {
  const pickY = chart.axis("y", "Result", results, 0);
  const pickX = chart.axis("x", "against", [...parameters, ...results], choice.x);
  const pickColour = chart.optionalColumn("colour", "Colour", parameters, choice.colour);
  const pickPanels = chart.optionalColumn("panels", "Panels", parameters, choice.panels);
  const kinds = ["none", "standard deviation", "95% interval"];
  const pickBars = results.some((result) => result.counts) ? chart.menu("bars", "Bars", kinds, 1) : () => 0;
  const pickRows = chart.filters(parameters);

  chart.keepDrawn(() => {
    const [x, y, colour, panel] = [pickX(), pickY(), pickColour(), pickPanels()];
    const [series, facets] = [levels(colour, MOST_COLOURS), levels(panel, MOST_PANELS)];
    const bars = y.counts ? pickBars() : 0;
    const rows = indices(y.values.length).filter(pickRows()).filter((r) => y.values[r] != null && x.values[r] != null);
    const groups = [...grouped(rows, (r) => (x.scattered ? r : `${facets.of(r)} ${series.of(r)} ${x.values[r]}`)).values()];
    const all = groups.map((rows) => ({
      row: rows[0], x: x.values[rows[0]], y: meanOf(y, rows), bar: bars && errorBar(y, rows, bars === 2, t),
    }));
    const marks = all.filter((mark) => drawable(x, mark.x) && drawable(y, mark.y)).sort((a, b) => a.x - b.x);
    chart.title(`${y.name} against ${x.name}`);
    if (!marks.length) return [NOTHING, leftOut(all.length)];

    const xs = distinct(marks.map((mark) => mark.x));
    const ends = marks.flatMap((mark) => [mark.y, mark.y - mark.bar, mark.y + mark.bar]);
    const shown = distinct(marks.map((mark) => facets.of(mark.row)));
    const panels = chart.panels(
      scale(x.name, xs, { ...x, marked: !x.scattered && xs }),
      scale(y.name, ends.filter((end) => drawable(y, end)), y),
      shown.map((level) => (panel ? `${panel.name} = ${facets.labels[level]}` : "")),
    );
    for (const line of grouped(marks, (mark) => `${facets.of(mark.row)} ${series.of(mark.row)}`).values()) {
      const level = series.of(line[0].row);
      const shift = x.labels ? 0.5 * ((level + 0.5) / series.labels.length - 0.5) : 0;
      const describe = (m) => `${spelt(x, m.x)}, ${spelt(y, m.y)}${m.bar ? ` ± ${shortNumber(m.bar)}` : ""}`;
      drawMarks(panels[shown.indexOf(facets.of(line[0].row))], line, {
        shift, describe, colour: series.colours[level], joined: !x.scattered && !x.labels, few: marks.length <= MOST_MARKERS,
      });
    }
    chart.legend(colour, series);
    const what = bars === 1 ? "± one standard deviation between replicates" : "the mean's 95% interval, from the replicates";
    return [
      x.scattered && "One dot for each point of the sweep.",
      averaging(parameters, y, groups),
      marks.some((mark) => mark.bar) && `Bars show ${what}.`,
      leftOut(all.length - marks.length),
    ];
  });
}

function drawMarks(panel, marks, { shift, describe, colour, joined, few }) {
  const x = (mark) => panel.x(mark.x + shift);
  const places = marks.map((mark) => `${x(mark)} ${panel.y(mark.y)}`);
  const cap = few && marks.length <= 30 ? "m-3 0h6m-3 0" : "";
  const bars = marks.filter((m) => m.bar).map((m) => `M${x(m)} ${panel.y(m.y - m.bar)}${cap}V${panel.y(m.y + m.bar)}${cap}`);
  if (bars.length) panel.add(shape("path", { class: "error", stroke: colour, d: bars.join("") }));
  if (joined) panel.add(shape("path", { class: "line", stroke: colour, d: `M${places.join("L")}` }));
  if (few) {
    const r = marks.length > 30 && joined ? 2 : 3.5;
    panel.add(...marks.map((m) => shape("circle", { cx: x(m), cy: panel.y(m.y), r, fill: colour }, tip(describe(m)))));
  } else if (!joined || marks.length === 1) {
    panel.add(shape("path", { class: "dots", stroke: colour, d: `M${places.join("h0M")}h0` }));
  }
}

// One side of a heat map. A cell reaches halfway to its neighbours, on the chosen scale.
function cellAxis(column, points) {
  const cells = levels(column, column.scattered ? Math.min(24, Math.round(1.5 * Math.cbrt(points))) : MOST_CELLS_A_SIDE);
  const [forth, back] = column.log ? [Math.log, Math.exp] : [Number, Number];
  const kept = indices(cells.places.length).filter((level) => drawable(column, cells.places[level]));
  const at = kept.map((level) => forth(cells.places[level]));
  const padded = [2 * at[0] - (at[1] ?? at[0] + 1), ...at, 2 * at.at(-1) - (at.at(-2) ?? at[0] - 1)];
  const edges = padded.slice(1).map((place, i) => back((place + padded[i]) / 2));
  const options = { log: column.log, labels: column.labels && cells.labels, margin: 0 };
  options.marked = !cells.merges && kept.map((level) => cells.places[level]);
  const spans = new Map(kept.map((level, i) => [level, edges.slice(i, i + 2)]));
  return { ...cells, span: (row) => spans.get(cells.of(row)), scale: scale(column.name, edges, options) };
}

function heatMap(chart, { parameters, results, choice }) {
  const pickZ = chart.axis("z", "Result", results, 0);
  const pickX = chart.axis("x", "over", parameters, choice.across);
  const pickY = chart.axis("y", "and", parameters, choice.up);
  const pickRows = chart.filters(parameters);

  chart.keepDrawn(() => {
    const [x, y, z] = [pickX(), pickY(), pickZ()];
    const [across, up] = [x, y].map((column) => cellAxis(column, z.values.length));
    const rows = indices(z.values.length).filter(pickRows()).filter((row) => z.values[row] != null);
    const groups = [...grouped(rows, (row) => `${across.of(row)} ${up.of(row)}`).values()];
    const cells = groups
      .map((rows) => ({ row: rows[0], z: meanOf(z, rows) }))
      .filter((cell) => drawable(z, cell.z) && across.span(cell.row) && up.span(cell.row));
    chart.title(`${z.name} over ${x.name} and ${y.name}`);
    if (!cells.length) return [NOTHING, leftOut(groups.length)];

    const shades = scale(z.name, cells.map((cell) => cell.z), { log: z.log, margin: 0 });
    const ticks = shades.ticks(260, true);
    const right = 34 + 7 * Math.max(2, ...ticks.map(([, label]) => label.length));
    const [panel] = chart.panels(across.scale, up.scale, [""], { right, grid: false });
    for (const cell of cells) {
      const [[x0, x1], [y0, y1]] = [across.span(cell.row).map(panel.x), up.span(cell.row).map(panel.y)];
      const [shade, label] = [shades.share(cell.z), shortNumber(cell.z, 3)];
      const where = `${x.name} = ${across.labels[across.of(cell.row)]}, ${y.name} = ${up.labels[up.of(cell.row)]}`;
      const box = { class: "cell", x: x0, y: y1, width: x1 - x0, height: y0 - y1, fill: viridis(shade) };
      panel.add(shape("rect", box, tip(`${where}, ${spelt(z, cell.z)}`)));
      if (cells.length <= 150 && box.width > 7 * label.length + 4 && box.height > 16) {
        panel.add(text(label, (x0 + x1) / 2, (y0 + y1) / 2 + 4, "middle", { class: shade < 0.6 ? "on-dark" : "on-light" }));
      }
    }
    const height = panel.bottom - panel.top;
    const strip = (i) => ({ x: panel.end + 12, y: panel.bottom - ((i + 1) * height) / 64, width: 12, height: height / 64 });
    panel.add(
      ...indices(64).map((i) => shape("rect", { ...strip(i), fill: viridis(i / 63) })),
      ...ticks.map(([value, label]) => text(label, panel.end + 29, panel.bottom - shades.share(value) * height + 4, "start")),
    );
    return [
      averaging(parameters, z, groups),
      cells.length < across.places.length * up.places.length && "Blank cells have no result.",
      leftOut(groups.length - cells.length),
    ];
  });
}

function curves(chart, { ids, parameters, columns, choice }) {
  const pickY = chart.axis("y", "Column", columns, choice.y);
  const pickX = chart.axis("x", "against", columns, choice.x);
  const pickColour = chart.optionalColumn("colour", "Colour", parameters, choice.colour);
  const pickPanels = chart.optionalColumn("panels", "Panels", parameters, choice.panels);
  const pickRows = chart.filters(parameters);

  chart.keepDrawn(() => {
    const [x, y, colour, panel] = [pickX(), pickY(), pickColour(), pickPanels()];
    const [series, facets] = [levels(colour, MOST_COLOURS), levels(panel, MOST_PANELS)];
    const jobs = indices(ids.length).filter(pickRows());
    const pairs = (job) => x.values[job].map((value, row) => [value, y.values[job][row]]);
    const fits = ([a, b]) => drawable(x, a) && drawable(y, b);
    const known = jobs.flatMap(pairs).filter(([a, b]) => a != null && b != null);
    const drawn = known.filter(fits);
    chart.title(`${y.name} against ${x.name}`);
    if (!drawn.length) return [NOTHING, leftOut(known.length)];

    const shown = distinct(jobs.map(facets.of));
    const panels = chart.panels(
      scale(x.name, drawn.map(([a]) => a), x),
      scale(y.name, drawn.map(([, b]) => b), y),
      shown.map((level) => (panel ? `${panel.name} = ${facets.labels[level]}` : "")),
    );
    for (const job of jobs) {
      const on = panels[shown.indexOf(facets.of(job))];
      // A row that cannot be drawn breaks the line, and a lone row shows as a dot.
      const step = (pair, row, all) => {
        const place = `${on.x(pair[0])} ${on.y(pair[1])}`;
        return !fits(pair) ? "" : row && fits(all[row - 1]) ? `L${place}` : `M${place}h0`;
      };
      const values = parameters.filter((column) => column.swept).map((column) => spelt(column, column.values[job]));
      const look = { class: "curve", stroke: series.colours[series.of(job)], opacity: jobs.length > 30 ? 0.6 : 1 };
      on.add(shape("path", { ...look, d: pairs(job).map(step).join("") }, tip([`job ${ids[job]}`, ...values].join(", "))));
    }
    chart.legend(colour, series);
    return [leftOut(known.length - drawn.length)];
  });
}

for (const figure of document.querySelectorAll("figure[data-chart]")) figure.hidden = false;
for (const figure of document.querySelectorAll("figure[data-chart]")) {
  const data = JSON.parse(document.getElementById(figure.dataset.source).textContent);
  ({ trend, heatMap, curves })[figure.dataset.chart](new Chart(figure), data);
}
