import { expect, it } from "vitest";
import { noCrashes } from "../../../src/core/decide/gate/pods.ts";
import { withNewCrashes } from "../../../src/integrations/kubernetes/workloads/crashes.ts";
import { explainUnready } from "../../../src/integrations/kubernetes/workloads/unready.ts";

// The states have the shapes that the kubelet of `test/node` gives.

const at = (minute) => `2027-01-01T03:0${minute}:00Z`;
const running = (minute) => ({ running: { startedAt: at(minute) } });
const ended = (reason, exitCode) => ({ terminated: { reason, exitCode, message: "A user's words" } });
const BACKING_OFF = { waiting: { reason: "CrashLoopBackOff" } };

function pod(name, container = {}, { unreadySince = 0, metadata = {}, conditions = [] } = {}) {
  const status = { name: "agent", ready: true, restartCount: 0, state: running(1), ...container };
  const ready = {
    type: "Ready",
    status: status.ready ? "True" : "False",
    lastTransitionTime: at(unreadySince),
  };
  return {
    metadata: { name, uid: name, ...metadata },
    spec: {},
    status: { phase: "Running", conditions: [ready, ...conditions], containerStatuses: [status] },
  };
}

const restarted = (restartCount, reason = "Error") => ({ restartCount, lastState: ended(reason, 1) });
const down = (state, rest = {}) => ({ ready: false, state, ...rest });
const EVICTED = { conditions: [{ type: "DisruptionTarget", status: "True" }] };

/** The crashes after one look at each of these states of a lone canary pod, beside three of the baseline's. */
function crashesAfter(looks, weight = 10) {
  const baseline = ["a", "b", "c"].map((name) => pod(name));
  const log = looks.reduce((before, one) => withNewCrashes(before, { baseline, canary: [one] }, weight), {
    crashes: noCrashes(),
    exits: {},
  });
  return log.crashes;
}

it("an exit is one crash, as its container ends, backs off and runs again", () => {
  const looks = [
    pod("x"),
    pod("x", down(ended("OOMKilled", 137))),
    pod("x", down(BACKING_OFF, restarted(0, "OOMKilled"))),
    pod("x", restarted(1, "OOMKilled")),
  ];
  for (const seen of [looks, looks.slice(0, 2), [looks[0], looks[3]]])
    expect(crashesAfter(seen)).toMatchObject({ count: { canary: 1 }, outOfMemory: { canary: 1 } });
});

it.each([
  ["exits before it was first ready", [pod("x", down(BACKING_OFF, restarted(2))), pod("x", restarted(3))]],
  ["an exit while it is evicted", [pod("x"), pod("x", down(ended("Error", 143)), EVICTED)]],
  ["an exit with its node", [pod("x"), pod("x", restarted(1, "Unknown"))]],
])("a pod is not blamed for %s", (_, looks) => {
  expect(crashesAfter(looks).count).toEqual({ baseline: 0, canary: 0 });
});

it("a sidecar's exit is a crash, and an init container's end is not", () => {
  const withInit = (status, restartPolicy) => {
    const plain = pod("x");
    const initContainerStatuses = [{ name: "init", restartCount: 0, state: running(1), ...status }];
    const spec = { initContainers: [{ name: "init", restartPolicy }] };
    return { ...plain, spec, status: { ...plain.status, initContainerStatuses } };
  };
  const countOf = (policy) =>
    crashesAfter([withInit({}, policy), withInit(restarted(2), policy)]).count.canary;
  expect([countOf("Always"), countOf(undefined)]).toEqual([2, 0]);
});

it.each([
  [10, 0.25],
  [50, 0.5],
])("at %i percent with a quarter of the pods, the canary is allowed %f of a crash", (weight, share) => {
  expect(crashesAfter([pod("x"), pod("x", restarted(1))], weight).expectedOfCanary).toBe(share);
});

it.each([
  [
    pod("x", down(BACKING_OFF, restarted(2))),
    "The container agent of x is in CrashLoopBackOff. It has exited 3 times, last with code 1 (Error).",
    true,
  ],
  [
    pod("x", down(running(1)), { unreadySince: 2 }),
    "The container agent of x is running, and is not ready.",
    true,
  ],
  [pod("x", down(running(1))), "The container agent of x is running, and is not ready.", false],
  [
    pod("x", down({ waiting: { reason: "ImagePullBackOff", message: "Back-off pulling image" } })),
    "The container agent of x is waiting: ImagePullBackOff. Back-off pulling image",
    false,
  ],
  [
    pod("x", down({}), {
      conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message: "No room." }],
    }),
    "The pod x is Unschedulable: No room.",
    false,
  ],
  [
    pod("x", down(ended("Error", 143)), EVICTED),
    "A pod was evicted or deleted, and is being replaced.",
    false,
  ],
])("an unready pod gives its reason, and whether the fault is its own: %#", (one, why, isOwnFault) => {
  expect(explainUnready([one], undefined)).toEqual({ why, isOwnFault });
});
