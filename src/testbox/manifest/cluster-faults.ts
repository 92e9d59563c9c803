import { suggest } from "../../core/parsing/issues.ts";
import type { ManifestFault } from "./faults.ts";
import type { CheckFields, ManifestFields, ServiceFields, StoreFields } from "./fields.ts";

// What one runtime cannot do is refused by name, before anything starts.

const ONLY_IN_CLUSTER = "is only for a manifest with a cluster";
const TESTBOX_ID = /\$\{testbox\.id\}/;

/** A key under a store, a service or a check, and what is wrong with it. */
type KeyFault = [message: string, ...path: string[]];

export function findClusterFaults(manifest: ManifestFields): ManifestFault[] {
  const { cluster, stores, services, checks } = manifest;
  const under = <Part>(
    section: string,
    parts: Iterable<[string | number, Part]>,
    find: (part: Part) => KeyFault[],
  ): ManifestFault[] =>
    [...parts].flatMap(([key, part]) =>
      find(part).map(([message, ...path]) => ({ path: [section, key, ...path], message })),
    );
  return [
    ...under("stores", Object.entries(stores), cluster ? faultsOfPodStore : faultsOfLocalStore),
    ...under("services", Object.entries(services), cluster ? faultsOfFork : faultsOfLocalService),
    ...under(
      "checks",
      checks.entries(),
      cluster ? (check) => faultsOfPodCheck(check, manifest) : faultsOfLocalCheck,
    ),
  ];
}

function faultsOfLocalStore(store: StoreFields): KeyFault[] {
  const given = (["image", "port", "env"] as const).filter((key) => store[key] !== undefined);
  return given.map((key) => [ONLY_IN_CLUSTER, key]);
}

function faultsOfLocalService(service: ServiceFields): KeyFault[] {
  const given = (["fork", "image", "container", "port", "shares", "without"] as const).filter(
    (key) => service[key] !== undefined,
  );
  if (given.length === 0 && !service.run) return [["needs run, the command that starts it"]];
  return given.map((key) => [ONLY_IN_CLUSTER, key]);
}

function faultsOfLocalCheck({ through }: CheckFields): KeyFault[] {
  return through ? [[ONLY_IN_CLUSTER, "through"]] : [];
}

function faultsOfPodStore({ engine, image, port, url }: StoreFields): KeyFault[] {
  if (engine) return [];
  if (!image || !port || !url)
    return [["needs engine: postgres in a cluster, or an image with its port and url"]];
  return url.includes("$HOST")
    ? []
    : [["needs $HOST in it, or it would not lead to the private store", "url"]];
}

function faultsOfFork({ fork, run, build, image, ref }: ServiceFields): KeyFault[] {
  if (!fork) return [["needs fork in a cluster, such as deployment/NAME"]];
  if (run) return [["is not for a fork, which runs its workload's command", "run"]];
  if (build && !TESTBOX_ID.test(image ?? ""))
    return [
      [`needs an image with \${testbox.id} in its tag, or testboxes would run each other's builds`, "build"],
    ];
  return ref && !build ? [["needs a build, which makes the image from it", "ref"]] : [];
}

function faultsOfPodCheck(check: CheckFields, { base, services }: ManifestFields): KeyFault[] {
  const { through = [], http, page, replay, command } = check;
  const faults: KeyFault[] = [];
  const forks = Object.keys(services);
  for (const name of through.filter((one) => !forks.includes(one)))
    faults.push([`no fork is named "${name}". ${suggest(name, forks)}`, "through"]);
  if (check.through && !(http || page || replay || command))
    faults.push(["is only for a check that sends requests: http, page, replay or command", "through"]);
  for (const kind of ["log", "metric"] as const) {
    if (Object.hasOwn(base, check[kind]?.service ?? ""))
      faults.push([
        `a ${kind} check needs a fork, since the base serves everyone's requests`,
        kind,
        "service",
      ]);
  }
  if (typeof replay?.cases === "object")
    faults.push(["kept cases are users' words, and are not sent into a shared cluster", "replay", "cases"]);
  return faults;
}

/** The parts of the base at which a check enters. This needs their variables filled in. */
export function findBadEntrances({ base, checks }: ManifestFields): ManifestFault[] {
  const entered = checks.map(({ http, page, replay }) => (http ?? page ?? replay)?.service);
  return Object.entries(base)
    .filter(
      ([name, url]) => url && entered.includes(name) && !(/^https?:\/\//.test(url) && URL.canParse(url)),
    )
    .map(([name]) => ({
      path: ["base", name],
      message: "must be an http:// or https:// URL, since a check calls it",
    }));
}
