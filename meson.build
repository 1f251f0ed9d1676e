project(
  'sheaf',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'warning_level=2',
    'werror=true',
    'optimization=3',
    'debug=false',
    # Compiling several files as one reads each header once, which more than halves a cold build.
    'unity=on',
    'unity_size=12',
  ],
)

compiler = meson.get_compiler('cpp')
# The standard library's release counts too, as Clang takes GCC's.
library_release = compiler.get_define('_GLIBCXX_RELEASE', prefix: '#include <version>')
if not library_release.version_compare('>=16')
  error('Sheaf needs GCC 16 or later. Name one with CXX, as in CXX=g++-16.')
endif

add_project_arguments(
  # Debian's meson knows no cpp_std this new.
  '-std=c++23',
  '-DSHEAF_VERSION="@0@"'.format(meson.project_version()),
  # Designated initialisers leave out the members that keep their defaults.
  '-Wno-missing-field-initializers',
  # Abseil leaves out <cstdint>, and includes <ciso646>, which answers with a #warning.
  '--include=cstdint',
  '-Wno-cpp',
  '-fvisibility=hidden',
  '-fvisibility-inlines-hidden',
  language: 'cpp',
)

# In a unity build, GCC takes every source file for a header.
add_project_arguments(compiler.get_supported_arguments('-Wno-subobject-linkage'), language: 'cpp')

# Each folder adds its files and libraries to these lists.
core_sources = []
core_dependencies = []

project_includes = include_directories('.')

# As a subproject, Sheaf is only the library, and needs only that one's dependencies.
with_program = get_option('program') and not meson.is_subproject()
# A parent's options replace the defaults above. Its compiler and flags may bring warnings that are
# no concern of its users.
library_options = meson.is_subproject() ? ['unity=on', 'unity_size=12', 'werror=false'] : []

subdir('src')
if not with_program
  subdir_done()
endif

subdir('shell')
subdir('cli')
sheaf = executable(
  'sheaf',
  cli_sources,
  include_directories: project_includes,
  dependencies: cli_dependencies,
  install: true,
)
subdir('packaging')
subdir('bench')
if get_option('tests')
  subdir('tests')
endif
if get_option('fuzz')
  subdir('tests/fuzz')
endif
