public_includes = include_directories('../../include')

library = shared_library(
  'sheaf',
  files('c.cpp', 'collection.cpp', 'cursor.cpp', 'document.cpp', 'session.cpp'),
  include_directories: public_includes,
  dependencies: core,
  override_options: library_options,
  # What comes from static libraries stays private, so that it cannot clash with a program's own.
  link_args: '-Wl,--exclude-libs,ALL',
  version: meson.project_version(),
  install: true,
)
sheaf_dep = declare_dependency(link_with: library, include_directories: public_includes)
meson.override_dependency('sheaf', sheaf_dep)

install_subdir('../../include/sheaf', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'sheaf',
  description: 'MongoDB\'s documents, queries and indexes in one file',
  libraries: ['-L${libdir}', '-lsheaf'],
)
