#!/bin/bash
# The page of showPlan({html}) is drawn by a real browser. $SCREENSHOT names a file for its picture.
# shellcheck source=tests/support/suite.bash disable=SC2016,SC2317
source tests/support/suite.bash

browse() {
  local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' --hide-scrollbars
    --user-data-dir="$scratch/profile")
  if ((EUID == 0)); then
    flags+=(--no-sandbox)
  fi
  timeout 50 chromium "${flags[@]}" "$@" 2>>browser.log
}

write_pages() {
  "$SHEAF" import "$repository/data/movies_full.json" -d demo -c movies
  "$SHEAF" demo --eval '
    db.movies.createIndexes([{year: 1}, {genres: 1}, {cast: 1, year: 1}]);
    db.movies.find({genres: "Western", year: {$gte: 1950, $lt: 1953}}).sort({title: 1}).limit(10)
      .showPlan({html: "plan.html", verbosity: "allPlansExecution"});

    const markup = "</code></pre></title><marquee>&amp;\"";
    db[markup].insertOne({[markup]: markup});
    db[markup].createIndexes([{[markup]: 1}, {[markup + 2]: 1}]);
    db[markup].aggregate([{$match: {[markup]: markup}}, {$group: {_id: markup}}]).showPlan({html: "markup.html"});'
}

# The page allows no script, so a frame around it takes the measurements.
layout_is_sound() {
  cat >frame.html <<'HTML'
<iframe src="plan.html" width="1100" height="900" onload="
  const page = this.contentDocument;
  const boxes = [...page.querySelectorAll('.operator, .flow span')].map(part => part.getBoundingClientRect());
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const widths = [...page.querySelectorAll('.winner .flow i')].map(line => line.offsetWidth);
  document.title = [
    page.querySelector('.winner').textContent.includes('IXSCAN'),
    page.querySelectorAll('.rejected .tree').length >= 2,
    page.querySelector('table').textContent.includes('cast_1_year_1'),
    boxes.every(box => box.width > 0 && !boxes.some(other => overlap(box, other))),
    widths[0] < widths.at(-1),
    page.documentElement.scrollWidth <= 1100,
  ].join(' ')"></iframe>
HTML
  browse --allow-file-access-from-files --dump-dom frame.html | grep -o '<title>.*</title>' | tee verdicts
  grep -q '>true true true true true true<' verdicts
}

text_stays_text() {
  browse --dump-dom markup.html >parsed
  test "$(grep -c '<marquee' parsed)" = 0
  test "$(grep -c '&lt;marquee&gt;&amp;amp;' parsed)" -ge 5
}

check "the pages are written" write_pages
check "the page needs no other file" test "$(grep -c -i -E '<script|<link|src=|url\(|@import' plan.html)" = 0
check "the trees are drawn, and nothing overlaps" layout_is_sound
check "markup in names and values stays text" text_stays_text
if [ -n "${SCREENSHOT:-}" ]; then
  check "the picture is taken" browse --screenshot="$SCREENSHOT" --window-size=1100,1400 plan.html
fi
