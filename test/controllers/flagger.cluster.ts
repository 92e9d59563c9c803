import { flaggerScenarios } from "./flagger-scenarios.ts";
import { flaggerStandIn } from "./stand-ins/flagger.ts";

flaggerScenarios(flaggerStandIn);
