import type { VNode } from "preact";

const PATHS = {
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5L14 14",
  light:
    "M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM8 1v1.3M8 13.7V15M1 8h1.3M13.7 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1",
  dark: "M13.8 9.7A6 6 0 0 1 6.3 2.2a6 6 0 1 0 7.5 7.5z",
  "sign-out": "M6 2.5H3v11h3M10.5 5l3 3-3 3M6.5 8h7",
  chevron: "M6 3.5L10.5 8 6 12.5",
  offline:
    "M2 2l12 12M8 13v.1M5.5 10.3A3.6 3.6 0 0 1 8 9.3M3.2 7.8a7 7 0 0 1 2.3-1.5M12.8 7.8A7 7 0 0 0 9.5 5.9",
};

export function Icon({ name }: { readonly name: keyof typeof PATHS }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
