import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "work", ".venv", "fuzz"] },
  js.configs.recommended,
  { files: ["crates/analyse/report/page/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
];
