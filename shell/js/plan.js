// `cursor.showPlan()`: a query's operators and their figures, on one screen.

const { refuse } = require('errors.js');
const { formatSpill, label, readPlan } = require('plan_model.js');
const { Report, alignColumns, clip, formatCount, paint, screenWidth, section } = require('text.js');

const count = figure => figure === undefined ? '-' : formatCount(figure);
const countIfAny = figure => figure ? formatCount(figure) : '-';

const ESTIMATES = [['est. rows', operator => count(operator.estimatedRows)]];
const COLUMNS_OF_A_PLAN = [...ESTIMATES, ['cost', operator => count(operator.cost)]];
const COLUMNS_OF_A_RUN = [
  ...ESTIMATES,
  ['rows', operator => count(operator.rows)],
  ['keys', operator => countIfAny(operator.keys)],
  ['docs', operator => countIfAny(operator.documents)],
  ['own µs', operator => count(operator.ownMicros)],
  ['total µs', operator => count(operator.totalMicros)],
  ['threads', operator => count(operator.threads)],
  ['spill', operator => formatSpill(operator.spilledBytes)],
];

const WIDEST_LABEL = 40;
const MOST_REJECTED_PLANS = 8;

/** Each operator with the lines of the tree before its name, and those before its notes. */
function withBranches(operator, branch = '', trunk = '') {
  const { inputs } = operator;
  const below = inputs.flatMap((input, position) => position === inputs.length - 1
    ? withBranches(input, `${trunk}└ `, `${trunk}  `)
    : withBranches(input, `${trunk}├ `, `${trunk}│ `));
  return [{ operator, branch, margin: trunk + (inputs.length > 0 ? '│ ' : '  ') }, ...below];
}

function operatorTable({ winner, hasRun }) {
  const columns = hasRun ? COLUMNS_OF_A_RUN : COLUMNS_OF_A_PLAN;
  const entries = withBranches(winner);
  const [heading, ...rows] = alignColumns([
    ['operator', ...columns.map(([title]) => title)],
    ...entries.map(({ operator, branch }) => [
      branch + paint(clip(label(operator), WIDEST_LABEL), 'cyan'),
      ...columns.map(([, cellOf]) => cellOf(operator)),
    ]),
  ], column => column > 0);
  return [paint(heading, 'bold'), ...entries.flatMap(({ operator, margin }, position) => [
    rows[position],
    ...operator.notes.map(note =>
      margin + paint(clip(note, screenWidth() - margin.length), 'grey')),
  ])];
}

/** A whole plan on one line, from its result to its source. */
function outline(operator) {
  const inputs = operator.inputs.map(outline);
  if (inputs.length === 0) return label(operator);
  return `${label(operator)} ← ${inputs.length === 1 ? inputs[0] : `(${inputs.join(', ')})`}`;
}

function rejectedSection({ rejected, cost }) {
  const rows = rejected.slice(0, MOST_REJECTED_PLANS).map(plan => [
    `cost ${count(plan.cost)}`,
    ...plan.totalMicros === undefined ? [] : [`${count(plan.totalMicros)} µs`],
    clip(outline(plan), screenWidth() - 30),
  ]);
  const lines = section(`Rejected plans (the winner costs ${count(cost)})`, rows);
  const omitted = rejected.length - rows.length;
  return omitted > 0 ? [...lines, `  and ${omitted} more`] : lines;
}

function summary({ hasRun, winner, keys, documents, planningMicros }) {
  const planning = `Planning took ${count(planningMicros)} µs.`;
  if (!hasRun) return planning;
  return `${count(winner.rows)} returned in ${count(winner.totalMicros)} µs, ` +
    `from ${count(keys)} keys and ${count(documents)} documents. ${planning}`;
}

exports.showPlan = (cursor, given = {}) => {
  const { html, verbosity = 'executionStats', ...unknown } =
    typeof given === 'string' ? { verbosity: given } : given;
  for (const name in unknown) refuse(`showPlan takes html and verbosity, not '${name}'`);
  if (html !== undefined && typeof html !== 'string') refuse('html is the name of a file to write');
  const plan = readPlan(cursor.explain(verbosity));
  if (html) {
    native.writeFile(html, native.encodeText(require('plan_page.js').page(plan)), false);
    return `Wrote ${html}`;
  }
  return new Report([
    ...operatorTable(plan),
    '',
    summary(plan),
    ...rejectedSection(plan),
    ...section('Indexes not used', plan.unusedIndexes.map(({ name, reason }) => [name, reason])),
  ]);
};
