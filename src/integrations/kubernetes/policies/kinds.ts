import { GATEWAY_GROUP, type Kind } from "../kinds.ts";

// The Gateways' own policies that Scoregate knows. The chart's role must name each.

function policyKind(apiVersion: string, kind: string): Kind {
  return { apiVersion, kind, plural: kind.toLowerCase().replace(/y$/, "ies") };
}

const GKE = "networking.gke.io/v1";
const ENVOY = "gateway.envoyproxy.io/v1alpha1";
const NGINX = "gateway.nginx.org/v1alpha1";

export const SERVICE_POLICY_KINDS = [
  policyKind(`${GATEWAY_GROUP}/v1`, "BackendTLSPolicy"),
  policyKind(GKE, "GCPBackendPolicy"),
  policyKind(GKE, "GCPClientTLSPolicy"),
  policyKind(GKE, "GCPSessionAffinityPolicy"),
  policyKind(GKE, "GCPTrafficDistributionPolicy"),
  policyKind(NGINX, "UpstreamSettingsPolicy"),
];

export const ROUTE_POLICY_KINDS = [
  policyKind(ENVOY, "SecurityPolicy"),
  policyKind(ENVOY, "BackendTrafficPolicy"),
  policyKind(ENVOY, "EnvoyExtensionPolicy"),
  policyKind(NGINX, "ClientSettingsPolicy"),
  policyKind(NGINX, "ProxySettingsPolicy"),
  policyKind(NGINX, "RateLimitPolicy"),
  policyKind(NGINX, "WAFPolicy"),
];
