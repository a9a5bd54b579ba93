import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      curly: "error",
      eqeqeq: "error",
      "no-shadow": "error",
      // The type check finds these, and knows the browser's globals.
      "no-undef": "off",
      "no-var": "error",
      "prefer-const": "error",
      // Names from the job must stay text.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
    },
  },
];
