import { expect, it } from "vitest";
import { planFork, withVariablesFrom } from "../../../../src/testbox/runtimes/pods/fork-pod.ts";
import { originOf } from "../../../../src/testbox/runtimes/pods/origin.ts";
import { keyPattern } from "../../../../src/testbox/runtimes/pods/relay.ts";
import { detoursOfMesh, detoursOfRoutes } from "../../../../src/testbox/runtimes/pods/routes.ts";

const labels = { app: "enrich", tier: "back", track: "stable", team: "messages" };
const mounts = ["cache", "models", "settings"].map((name) => ({ name, readOnly: name === "models" }));
const spec = {
  serviceAccountName: "enrich",
  initContainers: [{ name: "migrate", image: "shop/enrich:1" }],
  containers: [
    { name: "proxy", image: "proxy:1" },
    {
      name: "app",
      image: "shop/enrich:1",
      ports: [{ name: "web", containerPort: 8080, hostPort: 80 }],
      env: [{ name: "APP", valueFrom: { fieldRef: { fieldPath: "metadata.labels['app']" } } }],
      volumeMounts: mounts,
    },
  ],
  volumes: [
    { name: "cache", persistentVolumeClaim: { claimName: "cache" } },
    { name: "models", persistentVolumeClaim: { claimName: "models" } },
    { name: "settings", configMap: { name: "settings" } },
  ],
};
const workload = {
  spec: { selector: { matchLabels: { app: "enrich" } }, template: { metadata: { labels }, spec } },
};
const service = (name, selector, ports) => ({ metadata: { name }, spec: { selector, ports } });
const origin = originOf(
  workload,
  [
    service("all", { tier: "back" }, [{ name: "webhook", port: 9090 }]),
    service("enrich", { app: "enrich" }, [{ name: "http", port: 80, targetPort: "web" }]),
    service("other", { app: "other", team: "messages" }, [{ port: 80 }]),
    service("outside", undefined, [{ port: 80 }]),
  ],
  [{ spec: { selector: { matchExpressions: [{ key: "track", operator: "In", values: ["stable"] }] } } }],
);
const fork = (changes) =>
  planFork(origin, {
    service: { image: "shop/enrich:2", ...changes },
    variables: {},
    relayImage: "node",
    hostAliases: [],
  });

it("a fork keeps only the labels that nothing in the base selects it by, and its alias leads to the HTTP port", () => {
  expect(fork().labels).toEqual({ team: "messages" });
  expect(origin.podPorts).toEqual([8080, 9090]);
  expect(origin.services.map(({ name }) => name)).toEqual(["all", "enrich"]);
});

it("the new image goes wherever the old one was, and no volume of the base is written to unasked", () => {
  const { spec: forked, container, differences } = fork();
  expect(container).toBe("app");
  expect([...forked.initContainers, ...forked.containers].map(({ image }) => image)).toEqual([
    "shop/enrich:2",
    "proxy:1",
    "shop/enrich:2",
    "node",
  ]);
  expect(forked.serviceAccountName).toBe("enrich");
  const empty = (plan) => plan.spec.volumes.filter(({ emptyDir }) => emptyDir).map(({ name }) => name);
  expect(empty(fork())).toEqual(["cache"]);
  expect(differences).toEqual([expect.stringContaining("cache is empty")]);
  expect(empty(fork({ shares: ["cache"], without: ["settings"] }))).toEqual(["settings"]);
});

it("an image of another repository needs its container named, and so does a volume that is there", () => {
  const image = "ci/enrich:2";
  expect(() => fork({ image })).toThrow("has the containers proxy and app. Name the one");
  expect(fork({ image, container: "app" }).spec.containers[1].image).toBe(image);
  expect(() => fork({ container: "ap" })).toThrow('no container "ap"');
  expect(() => fork({ without: ["setings"] })).toThrow('no volume "setings"');
});

it("a fork takes no port of its node, and still reads the labels that it lacks", () => {
  const { ports, env } = fork().spec.containers[1];
  expect(ports).toEqual([{ name: "web", containerPort: 8080 }]);
  expect(env).toEqual([{ name: "APP", value: "enrich" }]);
  const onNode = { spec: { template: { spec: { ...spec, hostNetwork: true } } } };
  expect(() => planFork({ ...origin, workload: onNode }, { service: {} })).toThrow("node's network");
});

it("the manifest's port comes first, and a Service's can be a sidecar's", () => {
  const sidecar = { restartPolicy: "Always", ports: [{ name: "proxy", containerPort: 4180 }] };
  const template = { metadata: { labels }, spec: { ...spec, initContainers: [sidecar] } };
  const services = [service("enrich", { app: "enrich" }, [{ port: 80, targetPort: "proxy" }])];
  expect(originOf({ spec: { ...workload.spec, template } }, services, [], 81).podPorts).toEqual([81, 4180]);
});

it("a variable that another refers to comes before it", () => {
  const env = [
    { name: "HOST", value: "db" },
    { name: "URL", value: "$(USER)@$(HOST)" },
  ];
  const changed = withVariablesFrom({ env }, "own", ["HOST", "USER"]).env;
  expect(changed.map(({ name, valueFrom }) => `${name} ${valueFrom?.secretKeyRef.name}`)).toEqual([
    "USER own",
    "HOST own",
    "URL undefined",
  ]);
});

const copies = [{ name: "enrich", copy: "copy", ports: [{ port: 80 }] }];
const hasKey = { name: "baggage", type: "RegularExpression", value: keyPattern("abc") };
const route = (parent, ...rules) => ({
  metadata: { namespace: "test" },
  spec: { parentRefs: [parent], hostnames: ["shop"], rules },
});

it("a detour has the matches of each rule that leads to the Service, with the key besides, and no mirror", () => {
  const beta = { name: "x-beta", value: "1" };
  const own = {
    matches: [{ path: { value: "/a" } }, { headers: [beta] }],
    filters: [{ type: "URLRewrite" }, { type: "RequestMirror" }],
    backendRefs: [
      { name: "enrich-next", port: 80, weight: 100 },
      { name: "enrich", port: 80, weight: 0 },
    ],
  };
  const others = [
    { backendRefs: [{ name: "other" }] },
    { backendRefs: [{ name: "enrich", namespace: "production" }] },
  ];
  const edge = { name: "edge" };
  expect(detoursOfRoutes([route(edge, own, ...others), route(edge, ...others)], copies, "abc", [])).toEqual([
    route(edge, {
      matches: [{ path: { value: "/a" }, headers: [hasKey] }, { headers: [beta, hasKey] }],
      filters: [{ type: "URLRewrite" }],
      backendRefs: [{ name: "copy", port: 80, weight: 1 }],
    }).spec,
  ]);
});

it("a rule that sends some requests for the same path elsewhere still does so with the key", () => {
  const [path, queryParams] = [{ value: "/a" }, [{ name: "v", value: "2" }]];
  const to = (name, ...matches) => route({ name: "edge" }, { matches, backendRefs: [{ name }] });
  const routes = [
    to("enrich", { path }),
    to("next", { path, queryParams }, { path: { value: "/b" }, queryParams }),
    to("also-forked", { path, queryParams }),
  ];
  expect(detoursOfRoutes(routes, copies, "abc", ["enrich", "also-forked"]).slice(1)).toEqual([
    to("next", { path, queryParams, headers: [hasKey] }).spec,
  ]);
});

it("in a mesh, requests without the key go on to the Service, unless the base routes them itself", () => {
  const parent = { group: "", kind: "Service", name: "enrich", port: 80 };
  const rules = [
    { matches: [{ headers: [hasKey] }], backendRefs: [{ name: "copy", port: 80 }] },
    { backendRefs: [{ name: "enrich", port: 80 }] },
  ];
  expect(detoursOfMesh([], copies, "abc")).toEqual([{ parentRefs: [parent], rules }]);
  expect(detoursOfMesh([route(parent)], copies, "abc")).toEqual([]);
});

it.each([
  ["scoregate-testbox=abc", true],
  ["user=1, scoregate-testbox=abc;ttl=1,more=2", true],
  ["scoregate-testbox=abcd", false],
  ["not-scoregate-testbox=abc", false],
])("the baggage %s has the key: %s", (baggage, has) => {
  expect(new RegExp(keyPattern("abc")).test(baggage)).toBe(has);
});
