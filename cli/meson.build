cli_sources = files(
  'main.cpp',
  'serve_command.cpp',
  'shell_command.cpp',
)
cli_dependencies = [client, wire]

# Parsing flags takes no time, and optimising CLI11 takes a great deal.
cli_dependencies += declare_dependency(
  link_with: static_library(
    'sheaf-flags',
    'command.cpp',
    include_directories: project_includes,
    dependencies: [core, dependency('CLI11')],
    override_options: ['optimization=0'],
  ),
)
