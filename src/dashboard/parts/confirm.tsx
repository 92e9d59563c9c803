import {
  createContext,
  type ReactElement,
  type ReactNode,
  type SubmitEvent,
  useContext,
  useEffect,
  useId,
  useRef,
  useState,
} from "react";
import type { Expectation } from "../../core/decide/rollout/expectation.ts";
import { useSender } from "../server.ts";
import { Problem } from "./layout.tsx";

export interface Confirmation {
  label: string;
  /** What it acts on. */
  target: string;
  /** All that will happen, a sentence each. */
  consequences: string[];
  path: string;
  /** What the question takes for granted. The server refuses the action if that has changed. */
  expect?: Expectation;
  note?: "required" | "none";
  /** It can be given an end. */
  hasUntil?: boolean;
  tone?: "danger" | "primary";
}

const LENGTHS = {
  "": "Until someone lifts it",
  "1h": "An hour",
  "1d": "A day",
  "3d": "Three days",
  "7d": "A week",
};

const Ask = createContext<(action: Confirmation) => void>(() => {});

interface ConfirmationsProps {
  /** All that can be done now. */
  offered: Confirmation[];
  /** How things stand, for a dialog whose action can no longer be done. */
  standing?: string;
  onDone?(answer: { id?: unknown }): void;
  children: ReactNode;
}

/** Holds the dialog of the buttons inside it. The dialog and its note stay when a refresh takes their button away. */
export function Confirmations({ children, ...props }: ConfirmationsProps): ReactElement {
  const [asked, setAsked] = useState<Confirmation | null>(null);
  return (
    <Ask value={setAsked}>
      {children}
      {asked && <Dialog {...props} asked={asked} setAsked={setAsked} />}
    </Ask>
  );
}

/** Buttons that ask first. They go inside {@link Confirmations}. */
export function ActionButtons({
  actions,
  namesTarget,
}: {
  actions: Confirmation[];
  namesTarget?: boolean;
}): ReactNode {
  const ask = useContext(Ask);
  if (actions.length === 0) return null;
  return (
    <div className="buttons">
      {actions.map((action) => (
        <button
          key={action.path}
          type="button"
          className={action.tone}
          aria-label={`${action.label} ${action.target}`}
          onClick={() => ask(action)}
        >
          {action.label} {namesTarget && action.target}
        </button>
      ))}
    </div>
  );
}

interface DialogProps extends Omit<ConfirmationsProps, "children"> {
  /** The page refreshes behind an open dialog. What is confirmed must be what was asked. */
  asked: Confirmation;
  setAsked(action: Confirmation | null): void;
}

function Dialog({ asked, setAsked, offered, standing, onDone }: DialogProps): ReactElement {
  const { label, target, consequences, path, expect, note, hasUntil, tone } = asked;
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const titleId = useId();
  const { busy, error, send, reset } = useSender();
  const current = offered.find((action) => action.path === path);
  const isOvertaken = !current && !busy;
  const hasChanged =
    current &&
    JSON.stringify(current.expect ?? current.consequences) !== JSON.stringify(expect ?? consequences);

  const submit = async (event: SubmitEvent<HTMLFormElement>): Promise<void> => {
    event.preventDefault();
    if (busy || isOvertaken) return;
    const filledIn = [...new FormData(event.currentTarget)].filter(([, value]) => value !== "");
    const answer = await send<{ id?: unknown }>("POST", path, { ...Object.fromEntries(filledIn), expect });
    if (!answer) return;
    dialog.current?.close();
    onDone?.(answer);
  };
  const askAgain = (): void => {
    reset();
    setAsked(current ?? asked);
    dialog.current?.querySelector("input")?.focus();
  };
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={() => setAsked(null)}>
      <form onSubmit={submit}>
        <h2 id={titleId}>
          {label} {target}?
        </h2>
        {!isOvertaken && consequences.map((sentence) => <p key={sentence}>{sentence}</p>)}
        {note !== "none" && (
          <label>
            {note ? "Note (required)" : "Note (optional)"}
            <input name="note" required={note === "required"} maxLength={1000} autoComplete="off" />
          </label>
        )}
        {hasUntil && (
          <label>
            For how long
            <select name="until">
              {Object.entries(LENGTHS).map(([value, text]) => (
                <option key={value} value={value}>
                  {text}
                </option>
              ))}
            </select>
          </label>
        )}
        {error && <Problem>{error}</Problem>}
        {isOvertaken && (
          <p className="notice warn" role="status">
            Things have moved on since you opened this, and it can no longer be done. {standing}
          </p>
        )}
        {hasChanged && (
          <p className="notice warn" role="status">
            Things have changed since you opened this.{" "}
            <button type="button" onClick={askAgain}>
              Show what it would do now
            </button>
          </p>
        )}
        <div className="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            {isOvertaken ? "Close" : "Cancel"}
          </button>
          <button type="submit" className={tone ?? "primary"} aria-disabled={busy || isOvertaken}>
            {label}
          </button>
        </div>
      </form>
    </dialog>
  );
}
