import js from "@eslint/js";
import globals from "globals";

// Users' text must only ever reach the page as text.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }));

export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { "no-restricted-properties": ["error", ...markup] } },
  { files: ["tests/browser/**"], languageOptions: { globals: globals.node } },
];
