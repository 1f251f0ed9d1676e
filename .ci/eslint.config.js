const js = require('@eslint/js');

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { sourceType: 'commonjs' },
    rules: {
      // Each script's globals come from its host: the shell, its modules, or Node.
      'no-undef': 'off',
      // The shell finds control characters in order to keep them from the terminal.
      'no-control-regex': 'off',
      'no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
];
