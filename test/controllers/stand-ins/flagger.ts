import { checksumOf } from "../../../src/integrations/kubernetes/flagger/checksum.ts";
import { CONFIG_MAP, DEPLOYMENT, FLAGGER_CANARY } from "../../../src/integrations/kubernetes/kinds.ts";
import { hashOf, loopOver, setRoute } from "./route.ts";

const PROMPT = "support-prompt";

/** Stands in for Flagger, as far as the scenarios go, with an interval of 200 ms. They pass on the real one too. */
export function flaggerStandIn({ api }) {
  return loopOver(api, FLAGGER_CANARY, 200, async (canary) => {
    const { namespace, name } = canary.metadata;
    const target = await api.find(DEPLOYMENT, namespace, name);
    const prompt = await api.find(CONFIG_MAP, namespace, PROMPT);
    const trackedConfigs = { [`configmap/${PROMPT}`]: hashOf(prompt.data), "secret/support": hashOf("") };
    const current = { lastAppliedSpec: hashOf(target.spec.template), trackedConfigs };
    const { route, copies, ...fields } = await decide(canary, current);
    if (copies) await copyToPrimary(api, target, prompt);
    if (route !== undefined) await setRoute(api, namespace, `${name}-canary`, route);
    // The real one also writes at each interval, though only an Event.
    const status = {
      failedChecks: 0,
      iterations: 0,
      ...fields,
      lastTransitionTime: new Date().toISOString(),
    };
    await api.merge(FLAGGER_CANARY, { metadata: { namespace, name }, status }, "/status");
  });
}

async function decide(canary, current) {
  const { phase, canaryWeight, lastAppliedSpec, trackedConfigs } = canary.status ?? {};
  const { stepWeights = [] } = canary.spec.analysis;
  const back = { canaryWeight: 0, route: 0 };
  if (!phase)
    return {
      phase: "Initialized",
      ...current,
      ...back,
      lastPromotedSpec: current.lastAppliedSpec,
      copies: true,
    };
  if (phase === "Promoting") return { phase: "Finalising", ...back };
  if (phase === "Finalising") return { phase: "Succeeded", lastPromotedSpec: lastAppliedSpec };
  if (hashOf({ lastAppliedSpec, trackedConfigs }) !== hashOf(current))
    return { phase: "Progressing", ...current, ...back };
  if (phase !== "Progressing" && phase !== "WaitingPromotion") return {};

  if ((await ask(canary, "rollback")).includes(true)) return { phase: "Failed", ...back };
  if (phase === "Progressing") {
    if ((await ask(canary, "confirm-traffic-increase")).includes(false)) return {};
    const next = stepWeights[stepWeights.indexOf(canaryWeight) + 1];
    if (next) return { canaryWeight: next, route: next };
  }
  const isRefused = (await ask(canary, "confirm-promotion")).includes(false);
  return isRefused ? { phase: "WaitingPromotion", canaryWeight: 0 } : { phase: "Promoting", copies: true };
}

function ask(canary, type) {
  const { namespace, name } = canary.metadata;
  const body = JSON.stringify({ name, namespace, phase: "Progressing", checksum: checksumOf(canary) });
  const call = ({ url }) =>
    fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body }).then(
      ({ status }) => status <= 202,
      () => false,
    );
  return Promise.all((canary.spec.analysis.webhooks ?? []).filter((hook) => hook.type === type).map(call));
}

async function copyToPrimary(api, target, prompt) {
  const { namespace, name } = target.metadata;
  const write = async (kind, object) =>
    (await api.find(kind, namespace, object.metadata.name))
      ? api.merge(kind, object)
      : api.create(kind, object);
  await write(CONFIG_MAP, { metadata: { namespace, name: `${PROMPT}-primary` }, data: prompt.data });
  const labels = { app: `${name}-primary` };
  const volumes = [{ name: "prompt", configMap: { name: `${PROMPT}-primary` } }];
  const template = {
    metadata: { labels, annotations: { "flagger-id": crypto.randomUUID() } },
    spec: { ...target.spec.template.spec, volumes },
  };
  const spec = { selector: { matchLabels: labels }, template };
  await write(DEPLOYMENT, { metadata: { namespace, name: `${name}-primary` }, spec });
}
