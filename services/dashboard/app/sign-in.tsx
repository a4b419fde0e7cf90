import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useTitle } from "../components/page.tsx";

interface Props {
  readonly problem: string | undefined;
  readonly onToken: (token: string) => void;
}

export function SignIn({ problem, onToken }: Props): VNode {
  const [text, setText] = useState("");
  useTitle("Sign in");
  const submit = (event: Event): void => {
    event.preventDefault();
    onToken(text.trim());
  };
  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <img src="/ui/icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to Mosa</h1>
        <label for="token">Token</label>
        <input
          id="token"
          type="password"
          autocomplete="off"
          autofocus
          required
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        {problem && (
          <p class="problem" role="alert">
            {problem}
          </p>
        )}
        <button class="button primary">Sign in</button>
        <p class="quiet">
          The first token is in <code>admin.token</code>, in the server's data directory. Make others with{" "}
          <code>mosa token create</code>.
        </p>
      </form>
    </main>
  );
}
