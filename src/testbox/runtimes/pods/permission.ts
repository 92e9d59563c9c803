import { GROUP, type KubeObject, NAMESPACE } from "../../../integrations/kubernetes/kinds.ts";
import { StartFailure } from "../../running/start-failure.ts";
import { type BaseCluster, orFail } from "./cluster.ts";

const BASE_LABEL = `${GROUP}/testbox-base`;
const ACCESS_REVIEW = {
  apiVersion: "authorization.k8s.io/v1",
  kind: "SelfSubjectAccessReview",
  plural: "selfsubjectaccessreviews",
};

/** These are first used after the build, or when it is too late to do without them. Any other is missed at once. */
const LATE_RIGHTS = [
  { group: "", name: "pods", verbs: ["create", "get", "delete"] },
  { group: "", name: "pods/log", verbs: ["get"] },
  { group: "", name: "pods/portforward", verbs: ["get", "create"] },
  { group: "", name: "secrets", verbs: ["create"] },
  { group: "batch", name: "jobs", verbs: ["patch", "delete"] },
];

/** A wrong context must not put a testbox in production, so the namespace itself has to say that it is a base. */
export async function requireBase({ api, namespace, context }: BaseCluster): Promise<void> {
  const found = await orFail(`Reading the namespace ${namespace}`, api.find(NAMESPACE, "", namespace));
  if (!found) throw new StartFailure(`The context ${context} has no namespace ${namespace}.`);
  if (found.metadata.labels?.[BASE_LABEL] === "true") return;
  throw new StartFailure(
    `The namespace ${namespace} of the context ${context} is not marked as a base. ` +
      `If it is a test environment, run: kubectl label namespace ${namespace} ${BASE_LABEL}=true`,
  );
}

export async function requireRights({ api, namespace }: BaseCluster): Promise<void> {
  const asking = LATE_RIGHTS.flatMap(({ group, name, verbs }) =>
    verbs.map(async (verb) => {
      const [resource, subresource] = name.split("/");
      const review: KubeObject & { status?: { allowed: boolean } } = {
        metadata: { name: "", namespace: "" },
        spec: { resourceAttributes: { namespace, group, resource, subresource, verb } },
      };
      const { status } = await orFail("Asking for your rights", api.create(ACCESS_REVIEW, review));
      return status?.allowed ? [] : [`${verb} ${name}`];
    }),
  );
  const lacking = (await Promise.all(asking)).flat();
  if (lacking.length > 0)
    throw new StartFailure(`In the namespace ${namespace}, you lack the right to ${lacking.join(", ")}.`);
}
