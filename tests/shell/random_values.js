// Prints seeded values of many shapes, for comparing two shells' layouts.
let state = 7;
const below = limit => (state = state * 48271 % 2147483647) % limit;
const pick = choices => choices[below(choices.length)];
const several = (most, make) => Array.from({ length: below(most) }, (_, index) => make(index));

const number = () => below(10 ** below(7));
const letter = () => pick(below(8) ? 'abcdefghij klm' : '\'"\né漢');
const text = () => several(below(3) ? 8 : 60, letter).join('');
const SCALARS = [number, text, text, () => below(1000) / 8, () => pick([null, true, /a/i]),
  () => pick([new Date(below(1e9)), Long(below(100)), Decimal128('1.5')])];

function value(depth) {
  const inner = () => value(depth + 1);
  const containers = [() => several(40, number), () => several(15, text), () => several(9, inner),
    () => Object.fromEntries(several(5, index => [`${'k'.repeat(1 + below(6))}${index}`, inner()]))];
  return pick(depth > 3 ? SCALARS : [...SCALARS, ...containers])();
}

for (let round = 0; round < 400; round++) print({ value: value(0) });
print(Array.from({ length: 150 }, (_, index) => index * 7));
