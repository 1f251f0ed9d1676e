test_programs += {'name': 'docs', 'sources': files('examples_test.cpp'), 'depends': [sheaf]}
