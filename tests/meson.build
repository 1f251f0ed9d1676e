test_includes = include_directories('.')
test_arguments = ['-DSHEAF_SOURCE_DIRECTORY="@0@"'.format(meson.project_source_root())]

# Catch2 3 is a compiled library; Catch2 2 is a header that one file must instantiate.
catch = dependency('catch2')

# Each folder adds {'name', 'sources'} and, where it needs them, 'dependencies' and 'depends'.
test_programs = []
test_support_sources = []
foreach folder : [
  'support',
  'base',
  'bson',
  'storage',
  'expr',
  'index',
  'query',
  'commands',
  'wire',
  'transfer',
  'shell',
  'durability',
  'api',
  'docs',
]
  subdir(folder)
endforeach

# Test code is not worth optimising: it would double the time of a cold build.
test_options = ['optimization=0']
test_support = static_library(
  'test-support',
  test_support_sources,
  cpp_args: test_arguments,
  include_directories: test_includes,
  dependencies: [core, catch],
  override_options: test_options,
  build_by_default: false,
)

foreach program : test_programs
  test(
    program['name'],
    executable(
      program['name'] + '_test',
      program['sources'],
      cpp_args: test_arguments,
      include_directories: test_includes,
      link_with: test_support,
      dependencies: [core, catch] + program.get('dependencies', []),
      override_options: test_options,
      build_by_default: false,
    ),
    depends: program.get('depends', []),
    env: {'SHEAF_BINARY': meson.project_build_root() / 'sheaf'},
    timeout: 600,
  )
endforeach
