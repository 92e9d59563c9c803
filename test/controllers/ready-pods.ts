import { POD, pathOf } from "../../src/integrations/kubernetes/kinds.ts";
import { watchUntil } from "../../src/integrations/kubernetes/watch.ts";

/** Plays the kubelet's part in the whole cluster: each new pod is marked ready, and nothing runs. Returns the way to stop. */
export function markPodsReady({ api, access }) {
  const seen = new Set();
  const ready = { type: "Ready", status: "True", lastTransitionTime: "2020-01-01T00:00:00Z" };
  const onChange = ({ namespace, name, uid }) => {
    if (seen.has(uid)) return;
    seen.add(uid);
    const containerStatuses = [containerStatus(0)];
    const status = { phase: "Running", conditions: [ready], containerStatuses };
    api.merge(POD, { metadata: { namespace, name }, status }, "/status").catch(() => seen.delete(uid));
  };
  const stopping = new AbortController();
  void watchUntil(access, { path: pathOf(POD), onChange, onConnect() {}, onFailure() {} }, stopping.signal);
  return () => stopping.abort();
}

export function containerStatus(restartCount) {
  return { name: "agent", image: "agent", imageID: "", ready: true, restartCount, state: { running: {} } };
}
