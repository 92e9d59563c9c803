import { argoScenarios } from "./argo-scenarios.ts";
import { REAL } from "./real.ts";

argoScenarios(REAL.argo);
