import { argoScenarios } from "./argo-scenarios.ts";
import { argoStandIn } from "./stand-ins/argo.ts";

argoScenarios(argoStandIn);
