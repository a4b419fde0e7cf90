import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

const KEY = "mosa-theme";

/** For canvases, which must be repainted when the theme changes. */
export const ThemeContext = createContext<Theme>("light");

/** The system's theme, unless the other one was chosen here. */
export function useTheme(): [theme: Theme, toggle: () => void] {
  const [system] = useState(() => matchMedia("(prefers-color-scheme: dark)"));
  const systemTheme = (): Theme => (system.matches ? "dark" : "light");
  const apply = (): Theme => {
    const chosen = localStorage.getItem(KEY);
    return (document.documentElement.dataset.theme =
      chosen === "light" || chosen === "dark" ? chosen : systemTheme());
  };
  const [theme, setTheme] = useState(apply);

  useEffect(() => {
    system.onchange = () => setTheme(apply());
  }, []);

  const toggle = (): void => {
    const other = theme === "dark" ? "light" : "dark";
    if (other === systemTheme()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, other);
    setTheme(apply());
  };
  return [theme, toggle];
}
