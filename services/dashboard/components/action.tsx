import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../shared/protocol/errors.ts";
import type { Api } from "../data/api.ts";
import { refreshAll } from "../data/live.ts";
import { useSession } from "../data/session.ts";

interface Props {
  readonly label: string;
  readonly kind?: "primary" | "danger";
  /** Asked in a confirmation dialog, in which `children` describe the consequences. */
  readonly question?: string;
  /** The label of a text input in that dialog. */
  readonly field?: string;
  /** The label of a checkbox in that dialog. */
  readonly option?: string;
  readonly perform: (api: Api, text: string, isChosen: boolean) => Promise<unknown>;
  readonly children?: ComponentChildren;
}

/** A button that changes something. It is enabled only for operators, and shows the controller's error. */
export function Action({ label, kind, question, field, option, perform, children }: Props): VNode {
  const { api, mayOperate } = useSession();
  const [isAsking, setAsking] = useState(false);
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const [text, setText] = useState("");
  const [isChosen, setChosen] = useState(false);
  const close = (): void => {
    setAsking(false);
    setChosen(false);
    setProblem(undefined);
  };
  const execute = (): void => {
    setBusy(true);
    void perform(api, text, isChosen)
      .then(close, (error: unknown) => setProblem(messageOf(error)))
      .finally(() => {
        setBusy(false);
        refreshAll();
      });
  };

  return (
    <>
      <button
        class={`button ${kind ?? ""}`}
        disabled={!mayOperate || isBusy}
        title={mayOperate ? undefined : "This needs a token with the role operator."}
        onClick={question ? () => setAsking(true) : execute}
      >
        {label}
      </button>
      {(isAsking || problem) && (
        <Dialog title={question ?? `${label} did not work`} onClose={close} onSubmit={execute}>
          {children && <p>{children}</p>}
          {field && (
            <label>
              {field}
              <input
                required
                maxLength={500}
                value={text}
                onInput={(event) => setText(event.currentTarget.value)}
              />
            </label>
          )}
          {option && (
            <label class="option">
              <input
                type="checkbox"
                checked={isChosen}
                onChange={(event) => setChosen(event.currentTarget.checked)}
              />
              {option}
            </label>
          )}
          {problem && (
            <p class="problem" role="alert">
              {problem}
            </p>
          )}
          <div class="actions">
            <button type="button" class="button" onClick={close}>
              Close
            </button>
            <button class={`button primary ${kind ?? ""}`} disabled={isBusy}>
              {label}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}

interface DialogProps {
  readonly title: string;
  readonly onClose: () => void;
  readonly onSubmit: () => void;
  readonly children: ComponentChildren;
}

function Dialog({ title, onClose, onSubmit, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => setTimeout(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  const submit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby={titleId}>
      <form onSubmit={submit}>
        <h2 id={titleId}>{title}</h2>
        {children}
      </form>
    </dialog>
  );
}
