// Draws the page's timeline. dygraphs gives the axes and the dragging; the traces are painted here, since it cannot
// put layers, bands and lines with gaps in one chart. Labels are users' text, and only ever become textContent.

/**
 * @typedef {(number | null)[]} Values
 * @typedef {{label: string, kind: string, colour: number, values: Values, lows: Values, highs: Values}} Trace
 * @typedef {{label: string, value: number}} Level
 * @typedef {{id: string, title: string, unit: string, note: string, top: number, tick: number, levels: Level[],
 *            traces: Trace[]}} Panel
 * @typedef {{label: string, from_seconds: number, to_seconds: number, lane: number, failed: boolean}} Step
 * @typedef {{start: string, edges: number[], panels: Panel[], steps: Step[], phases: Step[]}} Timeline
 * @typedef {{graph: Dygraph, frame: HTMLElement, cursor: HTMLElement, read: (slice: number | null) => void}} Chart
 * @typedef {(canvas: CanvasRenderingContext2D, graph: Dygraph) => void} Paint
 */

/** @typedef {import('dygraphs').default} Dygraph */
const { Dygraph } = /** @type {{Dygraph: typeof import('dygraphs').default}} */ (/** @type {unknown} */ (window));

const root = /** @type {HTMLElement} */ (document.getElementById('charts'));
/** @type {Timeline} */
const timeline = JSON.parse(document.getElementById('timeline')?.textContent ?? '');
const { edges } = timeline;
const slices = edges.length - 1;
const whole = edges[slices];
const byClock = root.dataset.labels === 'clock';
const localStart = Date.parse(timeline.start) / 1000 + Number(root.dataset.offset);
const font = '11px system-ui, sans-serif';

/** @type {Chart[]} */
const charts = [];
/** @type {[number, number]} */
let view = [0, whole];
/** @type {number | null} */
let chosen = null;

/**
 * @param {HTMLElement} parent
 * @param {string} tag
 */
function add(parent, tag, className = '', text = '') {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

/** @param {string} name */
const themed = (name) => getComputedStyle(root).getPropertyValue(`--${name}`);
/** @param {Trace} trace */
const colourName = (trace) => (trace.kind === 'unread' ? 'unread' : `c${trace.colour}`);
/** @param {Trace} trace */
const isLine = (trace) => trace.kind === 'line' || trace.kind === 'band';
/** @param {Trace} trace */
const isDashed = (trace) => trace.colour === 4 || trace.colour > 5;
/** @param {Trace} trace */
const opacityOf = (trace) => ({ peak: 0.35, band: 0.28, line: 0.22 })[trace.kind] ?? 1;
/** @param {number} seconds */
const clock = (seconds) => new Date((localStart + seconds) * 1000).toISOString().slice(0, 19).replace('T', ' ');
/** @param {number} value @param {string} unit */
const amount = (value, unit) => `${Number(value.toPrecision(value < 1000 ? 3 : 4))}${unit === '%' ? '' : ' '}${unit}`;

/** @param {number} seconds */
function elapsed(seconds) {
  const all = Math.round(seconds);
  const parts = [
    [all / 86400, 'd'],
    [(all % 86400) / 3600, 'h'],
    [(all % 3600) / 60, 'm'],
    [all % 60, 's'],
  ];
  return (
    parts
      .filter(([count]) => Number(count) >= 1)
      .map(([count, unit]) => `${Math.floor(Number(count))}${unit}`)
      .join(' ') || '0'
  );
}

/** @param {number} from @param {number} to @param {number} pixels */
function timeTicks(from, to, pixels) {
  const least = ((to - from) * (to - from < 600 && from > 3600 ? 110 : 75)) / pixels;
  const rounds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
  const step = rounds.find((round) => round >= least) ?? Math.ceil(least / 86400) * 86400;
  const shift = byClock ? localStart : 0;
  const ticks = [];
  for (let at = Math.ceil((from + shift) / step) * step - shift; at <= to; at += step) {
    ticks.push({ v: at, label: byClock ? clock(at).slice(11, step < 60 ? 19 : 16) : elapsed(at) });
  }
  return ticks;
}

/** @param {number} seconds */
const sliceAt = (seconds) => Math.max(0, edges.findIndex((edge, index) => edge > seconds || index === slices) - 1);

/**
 * The runs of slices for which it holds, each past its last.
 * @param {(slice: number) => boolean} holds
 */
function stretches(holds) {
  /** @type {[number, number][]} */
  const found = [];
  for (let slice = sliceAt(view[0]), end = sliceAt(view[1]); slice <= end; slice++) {
    if (!holds(slice)) continue;
    if (found.at(-1)?.[1] !== slice) found.push([slice, slice]);
    found[found.length - 1][1] = slice + 1;
  }
  return found;
}

/**
 * @param {Dygraph} graph
 * @param {[number, number]} stretch
 * @param {(slice: number) => number | null} valueOf
 * @returns {[number, number][]}
 */
function stairs(graph, [from, to], valueOf) {
  return edges.slice(from, to).flatMap((edge, index) => {
    const y = graph.toDomYCoord(valueOf(from + index) ?? 0);
    return /** @type {[number, number][]} */ ([
      [graph.toDomXCoord(edge), y],
      [graph.toDomXCoord(edges[from + index + 1]), y],
    ]);
  });
}

/** @param {CanvasRenderingContext2D} canvas @param {[number, number][]} points */
function follow(canvas, points) {
  canvas.beginPath();
  for (const [x, y] of points) canvas.lineTo(x, y);
}

/** @param {CanvasRenderingContext2D} canvas @param {Dygraph} graph @param {Trace} trace @param {number[]} floor */
function paintTrace(canvas, graph, trace, floor) {
  /** @param {number} slice */
  const value = (slice) => trace.values[slice] ?? 0;
  /** @param {number} slice */
  const high = (slice) => (isLine(trace) ? trace.highs[slice] : floor[slice] + value(slice));
  /** @param {number} slice */
  const low = (slice) => (isLine(trace) ? trace.lows[slice] : floor[slice]);
  canvas.fillStyle = canvas.strokeStyle = themed(colourName(trace));
  canvas.lineWidth = 1.5;
  canvas.setLineDash(isDashed(trace) ? [5, 3] : []);
  for (const stretch of stretches((slice) => trace.values[slice] !== null)) {
    if (!isLine(trace) || trace.highs.length > 0) {
      canvas.globalAlpha = opacityOf(trace);
      follow(canvas, [...stairs(graph, stretch, high), ...stairs(graph, stretch, low).reverse()]);
      canvas.fill();
      canvas.globalAlpha = 1;
    }
    if (isLine(trace)) {
      follow(canvas, stairs(graph, stretch, value));
      canvas.stroke();
    }
  }
  if (!isLine(trace) && trace.kind !== 'peak') floor.forEach((_, slice) => (floor[slice] += value(slice)));
}

/** @param {CanvasRenderingContext2D} canvas @param {Dygraph} graph @param {Panel} panel */
function paintPanel(canvas, graph, panel) {
  const area = graph.getArea();
  canvas.textAlign = 'center';
  for (const [from, to] of stretches((slice) => panel.traces.every((trace) => trace.values[slice] === null))) {
    const [left, right] = [graph.toDomXCoord(edges[from]), graph.toDomXCoord(edges[to])];
    canvas.fillStyle = themed('pale');
    canvas.fillRect(left, area.y, right - left, area.h);
    canvas.fillStyle = themed('soft');
    if (right - left > 70) canvas.fillText('no readings', (left + right) / 2, area.y + area.h / 2);
  }
  const floor = Array(slices).fill(0);
  for (const trace of panel.traces) paintTrace(canvas, graph, trace, floor);

  let right = area.x + area.w - 2;
  for (const { label, value } of panel.levels) {
    const y = graph.toDomYCoord(value);
    const width = canvas.measureText(label).width + 8;
    const middle = Math.max(y, area.y + 7);
    canvas.strokeStyle = themed('ink');
    canvas.lineWidth = 1;
    canvas.setLineDash([5, 3]);
    follow(canvas, [
      [area.x, y],
      [area.x + area.w, y],
    ]);
    canvas.stroke();
    canvas.fillStyle = themed('card');
    canvas.globalAlpha = 0.6;
    canvas.fillRect(right - width, middle - 7, width, 14);
    canvas.globalAlpha = 1;
    canvas.fillStyle = themed('ink');
    canvas.fillText(label, right - width / 2, middle);
    right -= width + 8;
  }
}

/** @param {CanvasRenderingContext2D} canvas @param {Dygraph} graph @param {Step[]} bars */
function paintBars(canvas, graph, bars) {
  const area = graph.getArea();
  canvas.textAlign = 'left';
  for (const step of bars) {
    if (step.to_seconds < view[0] || step.from_seconds > view[1]) continue;
    const left = Math.max(graph.toDomXCoord(step.from_seconds), area.x);
    const width = Math.max(Math.min(graph.toDomXCoord(step.to_seconds), area.x + area.w) - left - 1, 1);
    const top = area.y + 2 + step.lane * 20;
    canvas.fillStyle = themed(step.failed ? 'failed' : 'step');
    canvas.fillRect(left, top, width, 17);
    canvas.fillStyle = themed('on-step');
    if (canvas.measureText(step.label).width + 8 < width) canvas.fillText(step.label, left + 4, top + 9);
  }
}

/** @param {number | null} slice */
function choose(slice) {
  chosen = slice;
  const middle = slice === null ? -1 : (edges[slice] + edges[slice + 1]) / 2;
  for (const { graph, cursor, read } of charts) {
    cursor.hidden = middle < view[0] || middle > view[1];
    cursor.style.left = `${graph.toDomXCoord(middle)}px`;
    read(slice);
  }
  const [from, to] = slice === null ? view : [edges[slice], edges[slice + 1]];
  const since = byClock ? '' : `${elapsed(from)} to ${elapsed(to)} · `;
  const until = slice === null || byClock ? ` to ${clock(to).slice(to - from < 86400 ? 11 : 0)}` : '';
  moment.textContent = `${since}${clock(from)}${until} ${root.dataset.zone}`;
}

/** @param {number} from @param {number} to */
function show(from, to) {
  const width = Math.min(whole, Math.max(to - from, (4 * whole) / slices));
  const left = Math.min(Math.max(0, (from + to - width) / 2), whole - width);
  view = [left, left + width];
  root.dataset.view = view.join(',');
  for (const { graph } of charts)
    graph.updateOptions({ dateWindow: view, axes: { y: { valueRange: graph.getOption('valueRange') } } });
  choose(chosen);
}

/** @param {number} from @param {number} to */
function showAndRemember(from, to) {
  show(from, to);
  const address = new URL(location.href);
  address.hash = view[1] - view[0] < whole ? view.map((seconds) => Math.round(seconds)).join('-') : '';
  history.replaceState(null, '', address);
}

function showRemembered() {
  const [, from, to] = /^#(\d+)-(\d+)$/.exec(location.hash) ?? [0, 0, whole];
  show(Number(from), Number(to));
}

// A link to a place on the page, such as the skip link, takes the zoom's part of the address.
function followAddress() {
  if (document.getElementById(location.hash.slice(1))) showAndRemember(...view);
  else showRemembered();
}

/** @param {number} factor */
function zoom(factor) {
  const atCursor = chosen === null ? -1 : (edges[chosen] + edges[chosen + 1]) / 2;
  const centre = atCursor >= view[0] && atCursor <= view[1] ? atCursor : (view[0] + view[1]) / 2;
  showAndRemember(centre - (centre - view[0]) * factor, centre + (view[1] - centre) * factor);
}

/** @param {number} share */
const pan = (share) => showAndRemember(view[0] + share * (view[1] - view[0]), view[1] + share * (view[1] - view[0]));

/** @param {number} count */
function stepCursor(count) {
  const slice = chosen === null ? sliceAt(view[0]) : Math.min(Math.max(chosen + count, 0), slices - 1);
  choose(slice);
  if (edges[slice] < view[0] || edges[slice + 1] > view[1]) pan(Math.sign(count) / 2);
}

/** @param {KeyboardEvent} event */
function press(event) {
  const stride = event.shiftKey ? Math.ceil((sliceAt(view[1]) - sliceAt(view[0])) / 20) : 1;
  const action = {
    ArrowLeft: () => stepCursor(-stride),
    ArrowRight: () => stepCursor(stride),
    '+': () => zoom(0.5),
    '=': () => zoom(0.5),
    '-': () => zoom(2),
    0: () => showAndRemember(0, whole),
    Escape: () => choose(null),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

/**
 * @param {{id: string, title: string, height: number, top: number, ticks: {v: number, label: string}[]}} shape
 * @param {(caption: HTMLElement) => Chart['read']} describe
 * @param {Paint} paint
 */
function addChart({ id, title, height, top, ticks }, describe, paint) {
  const figure = add(root, 'figure', 'panel');
  figure.dataset.panel = id;
  const read = describe(add(figure, 'figcaption', '', title));
  const frame = add(figure, 'div', 'frame');
  const plot = add(frame, 'div', 'plot');
  plot.style.height = `${height}px`;
  // Its handlers of touch would keep a finger from scrolling the page.
  const { mousedown, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
  const graph = new Dygraph(
    plot,
    edges.map((edge) => [edge, 0]),
    {
      labels: ['seconds', 'value'],
      valueRange: [0, top],
      legend: 'never',
      highlightCircleSize: 0,
      gridLineColor: '#8794a0',
      axisLineColor: '#8794a0',
      gridLineWidth: 0.25,
      interactionModel: { mousedown, willDestroyContextMyself },
      axes: { x: { ticker: timeTicks, axisLabelWidth: 80 }, y: { ticker: () => ticks, axisLabelWidth: 62 } },
      plotter: (/** @type {{drawingContext: CanvasRenderingContext2D, dygraph: Dygraph}} */ event) => {
        Object.assign(event.drawingContext, { font, textBaseline: 'middle' });
        paint(event.drawingContext, event.dygraph);
      },
      drawCallback: (drawn) => {
        const [from, to] = drawn.xAxisRange();
        const moved = from !== view[0] || to !== view[1] || drawn.yAxisRange()[1] !== top;
        if (moved && charts.some((chart) => chart.graph === drawn)) queueMicrotask(() => showAndRemember(from, to));
      },
    },
  );
  /** @param {PointerEvent} event */
  const point = (event) => choose(sliceAt(graph.toDataXCoord(event.clientX - plot.getBoundingClientRect().left)));
  frame.addEventListener('pointermove', point);
  frame.addEventListener('pointerdown', point);
  frame.addEventListener('pointerleave', (event) => event.pointerType === 'mouse' && choose(null));
  frame.addEventListener('dblclick', () => showAndRemember(0, whole));
  Object.assign(frame, { tabIndex: 0, role: 'group', ariaLabel: `${title}. Arrow keys read it; plus and minus zoom.` });
  charts.push({ graph, frame, cursor: add(frame, 'div', 'cursor'), read });
}

/** @param {Panel} panel @param {Trace} trace @param {number} slice */
function reading(panel, trace, slice) {
  const [value, low, high] = [trace.values[slice], trace.lows[slice], trace.highs[slice]];
  if (trace.kind === 'unread') return value ? 'some' : '';
  if (value === null) return 'none';
  const hasRange = typeof low === 'number' && typeof high === 'number' && amount(low, '') !== amount(high, '');
  const range = hasRange && trace.kind === 'band' ? ` (${amount(low, '').trim()} to ${amount(high, '').trim()})` : '';
  return amount(value, panel.unit) + range;
}

/** @param {Panel} panel @param {HTMLElement} caption @returns {Chart['read']} */
function addKey(panel, caption) {
  const figures = panel.traces.map((trace) => {
    const entry = add(caption, 'span');
    const colour = `var(--${colourName(trace)})`;
    const line = { borderTop: `3px ${isDashed(trace) ? 'dashed' : 'solid'} ${colour}` };
    const patch = { height: '10px', background: colour, opacity: opacityOf(trace) };
    Object.assign(add(entry, 'i', 'swatch').style, isLine(trace) ? line : patch);
    entry.append(trace.label);
    return add(entry, 'b');
  });
  if (panel.note) add(caption, 'span', '', panel.note);
  return (slice) =>
    panel.traces.forEach(
      (trace, index) => (figures[index].textContent = slice === null ? '' : reading(panel, trace, slice)),
    );
}

/** @param {HTMLElement} caption @param {Step[]} bars @returns {Chart['read']} */
function addBarNames(caption, bars) {
  const names = add(caption, 'span');
  return (slice) => {
    const steps =
      slice === null
        ? []
        : bars.filter((step) => step.from_seconds < edges[slice + 1] && step.to_seconds >= edges[slice]);
    names.textContent = steps.map((step) => step.label).join(', ');
  };
}

const controls = add(root, 'div', 'controls');
const moment = add(controls, 'output');
for (const [label, action] of Object.entries({
  Earlier: () => pan(-0.5),
  Later: () => pan(0.5),
  'Zoom in': () => zoom(0.5),
  'Zoom out': () => zoom(2),
  All: () => showAndRemember(0, whole),
})) {
  add(controls, 'button', '', label).addEventListener('click', action);
}
for (const [index, panel] of timeline.panels.entries()) {
  const ticks = Array.from({ length: Math.floor(panel.top / panel.tick) + 1 }, (_, count) => count * panel.tick);
  const shape = {
    ...panel,
    height: index === 0 ? 210 : 135,
    ticks: ticks.map((v) => ({ v, label: amount(v, panel.unit.replace(/[<&]/g, '')) })),
  };
  addChart(
    shape,
    (caption) => addKey(panel, caption),
    (canvas, graph) => paintPanel(canvas, graph, panel),
  );
}
for (const [title, bars] of Object.entries({ Phases: timeline.phases, Steps: timeline.steps })) {
  if (bars.length === 0) continue;
  const lanes = bars.reduce((most, bar) => Math.max(most, bar.lane + 1), 1);
  addChart(
    { id: title.toLowerCase(), title, height: 24 + 20 * lanes, top: 1, ticks: [] },
    (caption) => addBarNames(caption, bars),
    (canvas, graph) => paintBars(canvas, graph, bars),
  );
}
add(
  root,
  'p',
  'note on-screen',
  'Drag across a chart to zoom, and double-click to see all. On a chart, the arrow keys read it (faster with Shift), + and - zoom, and 0 shows all.',
);
root.addEventListener('keydown', press);
addEventListener('hashchange', followAddress);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => show(...view));
// A canvas keeps its size and its colours until it is painted again, and paper is narrow and light.
for (const event of ['beforeprint', 'afterprint']) {
  addEventListener(event, () => {
    document.documentElement.classList.toggle('printing', event === 'beforeprint');
    for (const { graph } of charts) graph.resize();
    show(...view);
  });
}
showRemembered();
