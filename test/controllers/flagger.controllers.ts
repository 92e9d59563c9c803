import { flaggerScenarios } from "./flagger-scenarios.ts";
import { REAL } from "./real.ts";

flaggerScenarios(REAL.flagger);
