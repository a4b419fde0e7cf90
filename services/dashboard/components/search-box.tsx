import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { setQuery } from "../app/location.ts";
import { Icon } from "./icon.tsx";

const TYPING_PAUSE_MS = 200;

interface Props {
  readonly label: string;
  readonly example: string;
  readonly value: string;
}

/** Keeps what is typed in the URL, as `q`. The key `/` focuses it from anywhere on the page. */
export function SearchBox({ label, example, value }: Props): VNode {
  const [text, setText] = useState(value);
  const input = useRef<HTMLInputElement>(null);

  useEffect(() => {
    if (document.activeElement !== input.current) setText(value);
  }, [value]);

  useEffect(() => {
    const timer = text === value ? undefined : setTimeout(() => setQuery({ q: text }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);

  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={example}
        spellcheck={false}
        autocapitalize="off"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <kbd aria-hidden="true">/</kbd>
    </label>
  );
}
