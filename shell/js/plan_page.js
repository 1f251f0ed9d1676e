// `showPlan({html})`: a page that draws plans as trees. It has no script and fetches nothing.

const { flatten, formatSpill, label } = require('plan_model.js');
const { clip, formatCount } = require('text.js');

const LONGEST_NOTE = 240;
const WIDEST_FLOW_PIXELS = 30;
/** An estimate that is off by more than this factor is pointed out. */
const POOR_ESTIMATE = 10;

class Markup {
  constructor(text) { this.text = text; }
}

function toMarkup(value) {
  if (value instanceof Markup) return value.text;
  if (Array.isArray(value)) return value.map(toMarkup).join('');
  return String(value).replace(/[&<>"']/g, character => `&#${character.charCodeAt(0)};`);
}

/** A template tag in which every value is text, unless this tag made it. */
function html(strings, ...values) {
  return new Markup(String.raw({ raw: strings }, ...values.map(toMarkup)));
}

const when = (condition, markup) => condition ? markup : '';

function formatTime(micros) {
  if (micros < 1000) return `${Math.round(micros)} µs`;
  return micros < 1e6 ? `${(micros / 1e3).toFixed(1)} ms` : `${(micros / 1e6).toFixed(2)} s`;
}

const rowsOf = operator => operator.rows ?? operator.estimatedRows ?? 0;

/** What an operator itself takes: its time, or its estimated cost where it was not run. */
const ownWork = operator => operator.ownMicros ??
  Math.max(operator.cost - operator.inputs.reduce((sum, input) => sum + input.cost, 0), 0);

function flow(operator, mostRows) {
  const { rows, estimatedRows = 0 } = operator;
  const width = 2 + WIDEST_FLOW_PIXELS * Math.sqrt(rowsOf(operator) / mostRows);
  const error = (rowsOf(operator) + 1) / (estimatedRows + 1);
  const isPoor = Math.max(error, 1 / error) > POOR_ESTIMATE;
  return html`<div class="flow"><i style="width: ${width.toFixed(1)}px"></i><span>
    ${when(rows !== undefined, html`<b>${formatCount(rows)} ${rows === 1 ? 'row' : 'rows'}</b>`)}
    <small class="${when(isPoor, 'poor')}">${formatCount(estimatedRows)} estimated</small>
    </span></div>`;
}

function card(operator, share) {
  const { keys, documents, threads, spilledBytes, ownMicros } = operator;
  const facts = [
    when(keys, `${formatCount(keys)} keys`),
    when(documents, `${formatCount(documents)} documents`),
    when(threads > 1, `${threads} threads`),
    when(spilledBytes, `${formatSpill(spilledBytes)} spilled`),
  ].filter(Boolean);
  const work =
    ownMicros === undefined ? `cost ${formatCount(ownWork(operator))}` : formatTime(ownMicros);
  return html`<div class="operator ${when(share >= 0.5, 'heavy')}">
    <header><h3>${label(operator)}</h3><span>${work} · ${Math.round(share * 100)}%</span></header>
    <div class="share"><i style="width: ${(share * 100).toFixed(1)}%"></i></div>
    ${operator.notes.map(note => html`<code>${clip(note, LONGEST_NOTE)}</code>`)}
    ${when(facts.length > 0, html`<p>${facts.join(' · ')}</p>`)}</div>`;
}

function tree(root, mostRows) {
  const allWork = flatten(root).reduce((sum, operator) => sum + ownWork(operator), 0) || 1;
  const draw = operator => html`<li>
    ${flow(operator, mostRows)}${card(operator, ownWork(operator) / allWork)}
    ${when(operator.inputs.length > 0, html`<ul>${operator.inputs.map(draw)}</ul>`)}</li>`;
  return html`<ul class="tree">${draw(root)}</ul>`;
}

function figures({ hasRun, winner, keys, documents, planningMicros }) {
  const ofTheRun = [
    ['returned', formatCount(winner.rows)],
    ['keys examined', formatCount(keys)],
    ['documents examined', formatCount(documents)],
    ['running', formatTime(winner.totalMicros)],
  ];
  return [...hasRun ? ofTheRun : [], ['planning', formatTime(planningMicros)]]
    .map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`);
}

exports.page = plan => {
  const mostRows = Math.max(1, ...[plan.winner, ...plan.rejected].flatMap(flatten).map(rowsOf));
  const panel = (kind, title, root, cost) => html`<section class="${kind}">
    <h2>${title} <small>cost ${formatCount(cost ?? 0)}</small></h2>
    ${tree(root, mostRows)}</section>`;
  const unused = plan.unusedIndexes.map(({ name, reason }) =>
    html`<tr><th><code>${name}</code></th><td>${reason}</td></tr>`);
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Query plan: ${plan.namespace}</title>
<style>${new Markup(native.embeddedText('plan_page.css'))}</style>
<h1>${plan.namespace}</h1>
<pre>${plan.query}</pre>
<dl>${figures(plan)}</dl>
<main>
${panel('winner', 'Winning plan', plan.winner, plan.cost)}
${plan.rejected.map(root => panel('rejected', 'Rejected', root, root.cost))}
</main>
${when(unused.length > 0,
  html`<section><h2>Indexes not used</h2><table>${unused}</table></section>`)}
<footer>Rows flow upwards, and a wider line carries more. Each bar is that operator's share of its
plan's time, or of the estimated cost where the plan was not run.</footer>
</html>
`.text;
};
