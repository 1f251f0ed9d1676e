test_programs += {'name': 'expr', 'sources': files('limits_test.cpp')}
