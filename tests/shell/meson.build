test_programs += {
  'name': 'shell',
  'sources': files('prompt_test.cpp', 'script_test.cpp', 'transcript_test.cpp'),
  'depends': [sheaf],
}
