#!/bin/bash
# Outside the checkout, the Debian package runs the tutorial and serves the examples.
# usage: tests/suites/package.sh [--from-source]
# The flag adds two builds from a fresh clone, which take minutes: the program, and a subproject.
# shellcheck source=tests/support/suite.bash disable=SC2317
source tests/support/suite.bash

installed=$scratch/root/usr
examples=$installed/share/doc/sheaf/examples
library_folder=$installed/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)

unpack_package() {
  package=$(SHEAF_BUILD=$(dirname "$SHEAF") "$repository/scripts/package" .)
  dpkg-deb --field "$package" Depends | grep liblmdb
  apt-get install --simulate "$package"
  dpkg-deb --extract "$package" root
  sed -i "s|^prefix=/usr$|prefix=$installed|" "$library_folder/pkgconfig/sheaf.pc"
}

passes_tutorial() {
  cd "$(mktemp -d -p "$scratch")" || return
  "$1" import "$SHARED/data/movies_full.json" -d demo -c movies_full --jsonArray --drop
  "$1" demo "$SHARED/tutorial.js" | tee report
  grep -q ' 0 failed' report
}

has_reference() {
  man --warnings -l "$installed/share/man/man1/sheaf.1.gz" 2>warnings >manual
  grep -e --upsertFields manual
  diff /dev/null warnings
  bash -n "$installed/share/bash-completion/completions/sheaf"
  grep '#compdef sheaf' "$installed/share/zsh/vendor-completions/_sheaf"
}

library_stands_alone() {
  ldd "$library_folder/libsheaf.so" >needed
  test "$(grep -c -i -E 'javascriptcore|mongoc|libedit' needed)" = 0
}

# run_examples BUILD_FOLDER
run_examples() {
  cd "$1" || return
  ./films | diff - <(printf '%s\n' '2003 A Small Orchard' '1994 Night Ferry' 'examined 2' \
    '{"_id":"Crime","prints":1}' '{"_id":"Drama","prints":2}' '{"_id":"Western","prints":2}')
  ./counter
  ./counter | grep '"n":2'
  python3 "$examples/notes.py" | grep -F "['Buy a tomato cage', 'Water the tomatoes']"
}

examples_use_the_package() {
  export PKG_CONFIG_PATH=$library_folder/pkgconfig LD_LIBRARY_PATH=$library_folder
  meson setup --wrap-mode nofallback -Dwarning_level=3 -Dwerror=true with-package "$examples"
  ninja -C with-package
  run_examples with-package
}

manual_example_runs() {
  export PKG_CONFIG_PATH=$library_folder/pkgconfig LD_LIBRARY_PATH=$library_folder
  awk '/^```/ { inside = $0 == "```cpp"; next } inside' "$repository/docs/library.md" >manual.cpp
  read -ra flags < <(pkg-config --cflags --libs sheaf)
  c++ -std=c++23 manual.cpp "${flags[@]}" -o manual-example
  ./manual-example | grep -x 'Night Ferry'
}

clone_builds() {
  git clone --quiet "file://$repository" clone
  meson setup clone/build clone
  ninja -C clone/build sheaf
  passes_tutorial "$scratch/clone/build/sheaf"
}

configure_subproject() {
  cp -r "$examples" project
  git clone --quiet "file://$repository" project/subprojects/sheaf
  meson setup --force-fallback-for sheaf project/build project
}

examples_use_the_subproject() {
  export LD_LIBRARY_PATH=$scratch/project/build/subprojects/sheaf/src/api
  ninja -C project/build
  run_examples project/build
}

check "the package builds, and its dependencies can be met" unpack_package
check "its program passes the tutorial" passes_tutorial "$installed/bin/sheaf"
check "it has the man page and completion" has_reference
check "its library links no JavaScript engine" library_stands_alone
check "the examples run against it" examples_use_the_package
check "the manual's example runs against it" manual_example_runs
check "a clone configures as a meson subproject" configure_subproject
if [ "${1:-}" = --from-source ]; then
  check "the examples run against the subproject" examples_use_the_subproject
  check "a build of a clone passes the tutorial" clone_builds
fi
