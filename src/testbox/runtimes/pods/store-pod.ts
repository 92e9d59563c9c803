import type { V1Container } from "@kubernetes/client-node";
import { inShell } from "../../../local/program.ts";
import type { ImageStore } from "../../manifest/manifest.ts";
import { THROWAWAY_SETTINGS } from "../../postgres/private-database.ts";
import { ADMIN_ROLE, setPasswordsSql } from "../../postgres/roles.ts";
import type { PodPlan } from "./fork-pod.ts";
import { UNPRIVILEGED } from "./relay.ts";

const CONTAINER = "store";

/** It does without the image's own entry point, which wants to be root, and so suits any image with initdb on its PATH. */
const START_POSTGRES = `initdb --username=${ADMIN_ROLE} --auth=reject --encoding=UTF8 --no-sync >/dev/null
echo 'host all all all scram-sha-256' >"$PGDATA/pg_hba.conf"
echo "$SET_PASSWORDS" | postgres --single -F postgres >/dev/null
exec postgres -h '*' ${THROWAWAY_SETTINGS.join(" ")}`;

export function planPostgres(image: string, password: string): PodPlan {
  const plan = planStore(
    {
      name: CONTAINER,
      image,
      command: inShell(START_POSTGRES),
      securityContext: UNPRIVILEGED,
      resources: { requests: { cpu: "100m", memory: "256Mi" } },
      volumeMounts: [{ name: "data", mountPath: "/data" }],
    },
    // Readiness is read from the log, which has to be in English.
    { PGDATA: "/data/postgres", LC_ALL: "C.UTF-8", TZ: "UTC", SET_PASSWORDS: setPasswordsSql(password) },
  );
  return { ...plan, spec: { ...plan.spec, volumes: [{ name: "data", emptyDir: {} }] } };
}

export function planImageStore({ image, port, run, env, ready }: ImageStore): PodPlan {
  const container = {
    name: CONTAINER,
    image,
    // Kubernetes reads $(NAME) and $$ in a command, which are the shell's here.
    command: run ? inShell(run.replaceAll("$", "$$$$")) : undefined,
    readinessProbe: ready ? undefined : { tcpSocket: { port }, periodSeconds: 1 },
  };
  return planStore(container, run ? { ...env, PORT: String(port) } : env);
}

function planStore(container: V1Container, variables: Record<string, string>): PodPlan {
  // A Service's variables, such as POSTGRES_PORT, would be taken for the store's own settings.
  const spec = { containers: [container], automountServiceAccountToken: false, enableServiceLinks: false };
  return { labels: {}, spec, container: CONTAINER, variables };
}
