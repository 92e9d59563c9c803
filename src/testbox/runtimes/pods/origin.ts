import type { V1LabelSelector, V1PodSpec, V1ServicePort, V1ServiceSpec } from "@kubernetes/client-node";
import type { KubeObject } from "../../../integrations/kubernetes/kinds.ts";

type PodLabels = Record<string, string>;

export interface Workload extends KubeObject {
  spec: {
    selector: V1LabelSelector;
    template: { metadata?: { labels?: PodLabels; annotations?: Record<string, string> }; spec: V1PodSpec };
    volumeClaimTemplates?: { metadata: { name: string } }[];
  };
}

export interface BaseService extends KubeObject {
  spec: V1ServiceSpec;
}

/** A Service of the base that leads to the workload. Each `targetPort` is a number. */
export interface OriginService {
  name: string;
  ports: (V1ServicePort & { targetPort: number })[];
}

/** What a fork is made from. */
export interface ForkOrigin {
  workload: Workload;
  services: OriginService[];
  /** The pod's ports that take connections. The first is the one in its alias. */
  podPorts: number[];
  /** The labels by which something in the base would select a copy of the pod. */
  selectedBy: string[];
}

const LIKELY_HTTP = /^(http|web)($|-(?!.*(metric|admin|health)))/;

/** `controllers` are those that would adopt a pod whose labels they select. `mainPort` is the manifest's choice. */
export function originOf(
  workload: Workload,
  allServices: BaseService[],
  controllers: Workload[],
  mainPort?: number,
): ForkOrigin {
  const { metadata, spec } = workload.spec.template;
  const labels = metadata?.labels ?? {};
  const selectorOf = (service: BaseService): V1LabelSelector => ({ matchLabels: service.spec.selector });
  const selecting = allServices.filter((service) => selects(selectorOf(service), labels));
  const ofControllers = [workload, ...controllers]
    .map((one) => one.spec.selector)
    .filter((one) => selects(one, labels));

  const sidecars = (spec.initContainers ?? []).filter(({ restartPolicy }) => restartPolicy === "Always");
  const declared = [...spec.containers, ...sidecars].flatMap(({ ports = [] }) => ports).filter(isTcp);
  const services = selecting.map((service) => ({
    name: service.metadata.name,
    ports: (service.spec.ports ?? []).filter(isTcp).flatMap((port) => {
      const { targetPort: target = port.port } = port;
      const targetPort =
        typeof target === "number" ? target : declared.find(({ name }) => name === target)?.containerPort;
      return targetPort ? [{ ...port, targetPort }] : [];
    }),
  }));
  const served = services
    .flatMap(({ ports }) => ports)
    .map(({ name, targetPort }) => ({ name, containerPort: targetPort }));
  const candidates = served.length > 0 ? served : declared;
  const ordered = [...candidates.filter(({ name = "" }) => LIKELY_HTTP.test(name)), ...candidates];
  const podPorts = ordered.map(({ containerPort }) => containerPort);
  return {
    workload,
    services: services.filter(({ ports }) => ports.length > 0),
    podPorts: [...new Set(mainPort ? [mainPort, ...podPorts] : podPorts)],
    selectedBy: [...new Set([...ofControllers, ...selecting.map(selectorOf)].flatMap(keysOf))].filter(
      (key) => key in labels,
    ),
  };
}

function isTcp({ protocol = "TCP" }: { protocol?: string }): boolean {
  return protocol === "TCP";
}

function keysOf({ matchLabels = {}, matchExpressions = [] }: V1LabelSelector): string[] {
  return [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)];
}

/** A Service with no selector selects nothing. */
function selects(selector: V1LabelSelector, labels: PodLabels): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  const meetsExpressions = matchExpressions.every(({ key, operator, values }) => {
    const isMatched = key in labels && (values?.includes(String(labels[key])) ?? true);
    return isMatched === ["In", "Exists"].includes(operator);
  });
  const hasLabels = Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
  return keysOf(selector).length > 0 && hasLabels && meetsExpressions;
}
