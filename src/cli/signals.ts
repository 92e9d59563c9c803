/** Resolves at the first SIGINT or SIGTERM. A second one ends the process at once. */
export function interrupted(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

/** The same, as a signal for work that has to clean up. */
export function abortOnInterrupt(): AbortSignal {
  const controller = new AbortController();
  void interrupted().then(() => controller.abort());
  return controller.signal;
}
