import { type ReactElement, type SubmitEvent, useId, useRef, useState } from "react";
import type { Expectation } from "../../core/decide/rollout/expectation.ts";
import { useSender } from "../server.ts";
import { Problem } from "./layout.tsx";

export interface Confirmation {
  label: string;
  question: string;
  /** All that will happen, a sentence each. */
  consequences: string[];
  path: string;
  /** What the question takes for granted. The server refuses the action if that has changed. */
  expect?: Expectation;
  needsNote?: boolean;
  tone?: "danger" | "primary";
}

/** A button that asks first, and takes a note for the record. */
export function ConfirmButton<Answer>({
  action,
  onDone,
}: {
  action: Confirmation;
  onDone?(answer: Answer): void;
}): ReactElement {
  // The page refreshes behind an open dialog. What is confirmed must be what was asked.
  const [asked, setAsked] = useState<Confirmation | null>(null);
  const { label, question, consequences, path, expect, needsNote, tone } = asked ?? action;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { busy, error, send, reset } = useSender();
  const submit = async (event: SubmitEvent<HTMLFormElement>): Promise<void> => {
    event.preventDefault();
    if (busy) return;
    const form = event.currentTarget;
    const answer = await send<Answer>("POST", path, { note: new FormData(form).get("note"), expect });
    if (!answer) return;
    form.reset();
    dialog.current?.close();
    onDone?.(answer);
  };
  const open = (): void => {
    reset();
    setAsked(action);
    dialog.current?.showModal();
  };
  return (
    <>
      <button type="button" className={tone} onClick={open}>
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={titleId} onClose={() => setAsked(null)}>
        <form onSubmit={submit}>
          <h2 id={titleId}>{question}</h2>
          {consequences.map((sentence) => (
            <p key={sentence}>{sentence}</p>
          ))}
          <label>
            {needsNote ? "Note (required)" : "Note (optional)"}
            <input name="note" required={needsNote} maxLength={1000} autoComplete="off" />
          </label>
          {error && <Problem>{error}</Problem>}
          <div className="buttons">
            <button type="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
            <button type="submit" className={tone ?? "primary"} aria-disabled={busy}>
              {label}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
