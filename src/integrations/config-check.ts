/** One line of `scoregate check`. `attempt` throws, with the reason, if the config does not work. */
export interface ConfigCheck {
  name: string;
  /** What the line says when it does. */
  success: string;
  attempt(signal: AbortSignal): unknown;
}
