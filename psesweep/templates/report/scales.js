// Numbers as labels, places and colours. reporting/explorer.py describes the columns.
"use strict";

// Okabe and Ito's palette, as in reporting/figures.py, and samples of viridis.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#999933"];
const VIRIDIS = [
  [68, 1, 84], [71, 45, 123], [59, 82, 139], [44, 114, 142], [33, 145, 140],
  [40, 174, 128], [94, 201, 98], [173, 220, 48], [253, 231, 37],
];

const indices = (count) => Array.from({ length: count }, (_, index) => index);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const distinct = (numbers) => [...new Set(numbers)].sort((a, b) => a - b);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const extent = (numbers) =>
  numbers.reduce(([low, high], n) => [Math.min(low, n), Math.max(high, n)], [Infinity, -Infinity]);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function shortNumber(value, digits = 4) {
  const size = Math.abs(value);
  if (size && (size >= 1e6 || size < 1e-3)) {
    return Number(value.toPrecision(digits)).toExponential().replace("e+", "e");
  }
  const most = Math.max(digits, size.toFixed(0).length);
  return value.toLocaleString("en", { maximumSignificantDigits: most });
}

// With as many digits as it takes to tell them apart.
function shortNumbers(values, digits = 4) {
  const labels = values.map((value) => shortNumber(value, digits));
  const enough = digits >= 15 || new Set(labels).size === new Set(values).size;
  return enough ? labels : shortNumbers(values, digits + 1);
}

function viridis(share) {
  const place = Math.min(Math.max(share, 0), 1) * (VIRIDIS.length - 1);
  const below = Math.min(Math.floor(place), VIRIDIS.length - 2);
  const mixed = VIRIDIS[below].map((c, i) => c + (place - below) * (VIRIDIS[below + 1][i] - c));
  return `rgb(${mixed.map(Math.round)})`;
}

// A column's values in at most `most` levels: neighbouring numbers merge, and so does surplus text.
function levels(column, most) {
  if (!column) return { of: () => 0, labels: [""], colours: [COLOURS[0]] };
  const values = distinct(column.values);
  const count = Math.min(values.length, most);
  const levelAt = (i) => (column.labels ? Math.min(i, count - 1) : Math.floor((i * count) / values.length));
  const members = [...grouped(indices(values.length), levelAt).values()];
  const levelOf = new Map(values.map((value, i) => [value, levelAt(i)]));
  const names = column.labels ?? (count === values.length ? shortNumbers(values) : null);
  const name = (i) => (names ? names[i] : shortNumber(values[i], 3));
  const merged = (some) => (column.labels ? `${some.length} others` : `${name(some[0])} to ${name(some.at(-1))}`);
  const ordered = !column.labels && count > 2;
  return {
    of: (row) => levelOf.get(column.values[row]),
    merges: count < values.length,
    labels: members.map((some) => (some.length > 1 ? merged(some) : name(some[0]))),
    places: members.map((some, level) => (column.labels ? level : values[some[some.length >> 1]])),
    colours: indices(count).map((i) => (ordered ? viridis((0.85 * i) / (count - 1)) : COLOURS[i % COLOURS.length])),
  };
}

function linearTicks(low, high, most) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = unit * [1, 2, 5, 10].find((factor) => (high - low) / (unit * factor) <= most);
  const first = Math.ceil(low / step);
  return indices(Math.floor(high / step) - first + 1).map((i) => Number(((first + i) * step).toPrecision(15)));
}

function logTicks(low, high, most) {
  const decades = Math.log10(high / low);
  if (decades < 0.7) return linearTicks(low, high, most);
  const factors = [[1, 2, 5], [1, 3]].find((some) => some.length * decades <= Math.max(most, 4)) ?? [1];
  const first = Math.floor(Math.log10(low));
  return indices(Math.ceil(decades) + 1)
    .filter((i) => (first + i) % Math.ceil(decades / most) === 0)
    .flatMap((i) => factors.map((factor) => Number(`${factor}e${first + i}`)))
    .filter((tick) => tick >= low && tick <= high);
}

// Maps values to shares of an axis, from 0 to 1. `marked` are values that deserve a tick each.
function scale(name, values, { log, labels, marked, margin = 0.04 }) {
  const forth = log ? Math.log10 : (value) => value;
  const back = log ? (value) => 10 ** value : (value) => value;
  let [low, high] = labels ? [-0.5, labels.length - 0.5] : extent(values).map(forth);
  const flat = high - low <= 1e-13 * Math.abs(high);
  const pad = labels ? 0 : flat ? Math.abs(high) / 10 || 1 : (high - low) * margin;
  [low, high] = [low - pad, high + pad];
  const share = (value) => (log && value <= 0 ? 0 : (forth(value) - low) / (high - low));

  function ticks(pixels, vertical) {
    const room = (texts) => (vertical ? 16 : 7 * extent(texts.map((text) => text.length))[1] + 8);
    if (labels) {
      const step = Math.ceil((labels.length * Math.min(room(labels), labels.length > 12 ? 170 : 50)) / pixels);
      const longest = vertical ? 18 : Math.max(4, Math.floor((step * pixels) / labels.length / 7) - 1);
      return indices(labels.length).filter((i) => i % step === 0).map((i) => [i, clipped(labels[i], longest)]);
    }
    const labelled = (places) => shortNumbers(places).map((text, i) => [places[i], text]);
    const fit = (places) => {
      const needed = room(shortNumbers(places));
      return places.slice(1).every((place, i) => (share(place) - share(places[i])) * pixels >= needed);
    };
    if (marked && marked.length <= 12 && fit(marked)) return labelled(marked);
    for (let most = Math.max(5, Math.floor(pixels / (vertical ? 36 : 70))); ; most--) {
      const places = (log ? logTicks : linearTicks)(back(low), back(high), most);
      if (most <= 2 || fit(places)) return labelled(places);
    }
  }
  return { name, share, ticks };
}

// Long names tend to differ at either end, so both stay.
function clipped(text, limit) {
  const half = (limit - 1) >> 1;
  return text.length <= limit ? text : `${text.slice(0, half)}…${text.slice(-half)}`;
}
