import type { JobView } from "../../api/views/schemas.ts";
import { judgeJob } from "../../judge/sampling.ts";
import { connect, type RemoteOptions } from "../../local/remote.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { columns, print } from "../output.ts";

export async function jobs(options: RemoteOptions & { retry?: boolean }): Promise<ExitCode> {
  const remote = connect(options);
  const retried = options.retry ? (await remote.post<{ jobs: number }>("/jobs/retry", {})).answer.jobs : null;
  const items = [
    ...(await remote.all<JobView>("/jobs?state=failed")),
    // Transcripts that only wait their turn would bury the deliveries.
    ...(await remote.all<JobView>("/jobs?state=pending")).filter(
      ({ kind, error }) => kind !== judgeJob.kind || error,
    ),
  ];
  items.sort((left, right) => left.id - right.id);
  const rows = items.map((job) => [
    job.kind,
    job.agent,
    job.state,
    job.attempts,
    job.nextAttemptAt ?? "-",
    job.error ?? "",
    job.summary,
  ]);
  const table = columns([["KIND", "AGENT", "STATE", "ATTEMPTS", "NEXT ATTEMPT", "WHY", "WHAT"], ...rows]);
  const hint =
    retried === null && items.some(({ error }) => error)
      ? ["", "Once the cause is fixed: scoregate jobs --retry"]
      : [];
  print(options, { items }, [
    ...(retried ? [`Sending ${retried} now.`] : []),
    ...(rows.length > 0 ? [...table, ...hint] : ["Nothing is waiting to go out."]),
  ]);
  return EXIT.done;
}
