import js from "@eslint/js";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"];

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc knows the browser's globals, and finds the rest.
      "no-undef": "off",
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "A game's text must stay text." })),
      ],
    },
  },
];
