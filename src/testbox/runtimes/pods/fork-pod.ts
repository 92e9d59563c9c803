import type { V1Container, V1EnvVar, V1HostAlias, V1PodSpec, V1Volume } from "@kubernetes/client-node";
import type { Service } from "../../manifest/manifest.ts";
import { mainContainer, refuseUnforkable } from "./fork-choices.ts";
import type { ForkOrigin } from "./origin.ts";
import { relayContainer } from "./relay.ts";

/** What a pod is made of, before it has a name. */
export interface PodPlan {
  labels: Record<string, string>;
  annotations?: Record<string, string>;
  spec: V1PodSpec;
  /** The container whose log is the part's. */
  container: string;
  /** The manifest's own variables. They go in a Secret, since anyone who can list pods could read them in one. */
  variables: Record<string, string>;
}

export interface ForkChanges {
  service: Service;
  variables: Record<string, string>;
  relayImage: string;
  hostAliases: V1HostAlias[];
}

/** Volumes of these kinds hold nothing that the fork could change for the base. */
const NOT_SHARED = ["configMap", "secret", "projected", "downwardAPI", "emptyDir", "ephemeral", "image"];

/** Returns the fork's pod, and the ways in which that differs from the base's beyond its image and variables. */
export function planFork(origin: ForkOrigin, changes: ForkChanges): PodPlan & { differences: string[] } {
  const { workload, podPorts, selectedBy } = origin;
  const { service, variables, relayImage, hostAliases } = changes;
  const { metadata: { labels = {}, annotations } = {}, spec } = workload.spec.template;
  refuseUnforkable(workload, service);
  const main = mainContainer(workload, service);
  const forked = (container: V1Container): V1Container => ({
    ...container,
    // An init container that migrates the database has the same image, and needs the same change.
    image: container.image === main.image ? (service.image ?? container.image) : container.image,
    // What comes to a node's port is the base's traffic.
    ports: container.ports?.map((port) => ({ ...port, hostPort: undefined, hostIP: undefined })),
    env: container.env?.map((variable) => withLabelFilledIn(variable, labels)),
  });

  const { shares = [], without = [] } = service;
  const mustBeEmpty = (volume: V1Volume): boolean =>
    without.includes(volume.name) || (isWritable(volume, spec) && !shares.includes(volume.name));
  const { volumes = [] } = spec;
  const claims = (workload.spec.volumeClaimTemplates ?? []).map(({ metadata }) => metadata.name);
  const emptied = [...new Set([...volumes.filter(mustBeEmpty).map(({ name }) => name), ...claims])];
  return {
    labels: Object.fromEntries(Object.entries(labels).filter(([key]) => !selectedBy.includes(key))),
    annotations,
    spec: {
      ...spec,
      initContainers: spec.initContainers?.map(forked),
      containers: [
        ...spec.containers.map(forked),
        ...(podPorts.length > 0 ? [relayContainer(relayImage, podPorts)] : []),
      ],
      volumes: [
        ...volumes.filter(({ name }) => !emptied.includes(name)),
        ...emptied.map((name) => ({ name, emptyDir: {} })),
      ],
      // A StatefulSet's pod reads its number from its name. Any but the first would look for the others.
      hostname: service.fork?.startsWith("statefulset/") ? "fork-0" : spec.hostname,
      hostAliases: [...hostAliases, ...(spec.hostAliases ?? [])],
    },
    container: main.name,
    variables,
    differences: emptied.map((name) => `the volume ${name} is empty, and is not the base's`),
  };
}

/** The fork lacks some of the labels that a variable can be read from. */
function withLabelFilledIn(variable: V1EnvVar, labels: Record<string, string>): V1EnvVar {
  const path = variable.valueFrom?.fieldRef?.fieldPath;
  const label = Object.keys(labels).find((key) => path === `metadata.labels['${key}']`);
  return label ? { name: variable.name, value: labels[label] } : variable;
}

function isWritable({ name, ...kinds }: V1Volume, { containers, initContainers = [] }: V1PodSpec): boolean {
  const [kind = "emptyDir", source] = Object.entries(kinds)[0] ?? [];
  if (NOT_SHARED.includes(kind) || Object(source).readOnly) return false;
  const mounts = [...initContainers, ...containers].flatMap(({ volumeMounts = [] }) => volumeMounts);
  return mounts.some((mount) => mount.name === name && !mount.readOnly);
}

/** Has the container read these variables from a Secret. Each keeps its place, since a later one can refer to it. */
export function withVariablesFrom(container: V1Container, secret: string, names: string[]): V1Container {
  const fromSecret = (name: string): V1EnvVar => ({
    name,
    valueFrom: { secretKeyRef: { name: secret, key: name } },
  });
  const { env = [] } = container;
  const added = names.filter((name) => !env.some((one) => one.name === name));
  return {
    ...container,
    env: [
      ...added.map(fromSecret),
      ...env.map((one) => (names.includes(one.name) ? fromSecret(one.name) : one)),
    ],
  };
}
