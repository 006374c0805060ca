// Light or dark: the system's choice, until the button overrides it.

import { byId } from "./dom.js";

const NAME = "hebbflow.theme";

export function startTheme(changed) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (sessionStorage.getItem(NAME) ?? (system.matches ? "dark" : "light")) === "dark";

  function apply() {
    document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
    byId("theme").textContent = isDark() ? "Light theme" : "Dark theme";
    changed();
  }

  system.addEventListener("change", apply);
  byId("theme").addEventListener("click", () => {
    sessionStorage.setItem(NAME, isDark() ? "light" : "dark");
    apply();
  });
  apply();
}
