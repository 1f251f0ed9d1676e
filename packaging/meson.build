data_folder = get_option('datadir')

foreach format, place : {
  'man': get_option('mandir') / 'man1/sheaf.1',
  'bash': data_folder / 'bash-completion/completions/sheaf',
  'zsh': data_folder / 'zsh/site-functions/_sheaf',
}
  custom_target(
    format + '-reference',
    command: [sheaf, 'reference', format],
    capture: true,
    output: import('fs').name(place),
    install: true,
    install_dir: import('fs').parent(place),
  )
endforeach

manual_folder = data_folder / 'doc/sheaf'
install_subdir('../docs', install_dir: manual_folder, strip_directory: true)
install_subdir('../examples', install_dir: manual_folder)
install_data('../LICENSE', install_dir: manual_folder, rename: 'copyright')
install_data('../NOTICE', install_dir: manual_folder)
