# Generated from src/integrations/kubernetes/crd.ts by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentrollouts.scoregate.dev
spec:
  group: scoregate.dev
  scope: Namespaced
  names:
    kind: AgentRollout
    plural: agentrollouts
    singular: agentrollout
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Weight
          type: number
          jsonPath: .status.weight
        - name: Drop
          type: number
          jsonPath: .status.drop
        - name: P
          type: number
          jsonPath: .status.p
        - name: Reason
          type: string
          jsonPath: .status.reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: An agent's pods and route, whose changes are rolled out by judge scores.
          required:
            - spec
          properties:
            spec:
              type: object
              required:
                - template
                - route
              properties:
                replicas:
                  default: 1
                  description: The baseline's size. The canary gets its share, rounded up.
                  type: integer
                  minimum: 0
                  maximum: 100000
                template:
                  type: object
                  description: A pod template, as in a Deployment. Changing it, or a ConfigMap that it uses, starts a rollout.
                  x-kubernetes-preserve-unknown-fields: true
                sharedConfigMaps:
                  description: ConfigMaps that every variant uses as they are. A change to one starts no rollout.
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 253
                route:
                  type: object
                  required:
                    - parentRefs
                  properties:
                    parentRefs:
                      minItems: 1
                      maxItems: 32
                      type: array
                      description: The Gateways to attach to.
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                          namespace:
                            type: string
                            minLength: 1
                            maxLength: 253
                          sectionName:
                            type: string
                            minLength: 1
                            maxLength: 253
                          port:
                            type: integer
                            minimum: 1
                            maximum: 65535
                    adopt:
                      description: An HTTPRoute to take over under its own name, so that the policies which name it keep applying.
                      type: string
                      minLength: 1
                      maxLength: 253
                    policiesFrom:
                      description: A Service whose policies each variant's Service gets too. The default is the resource's name.
                      type: string
                      minLength: 1
                      maxLength: 253
                    labels:
                      description: The HTTPRoute's, for policies that select it.
                      type: object
                      additionalProperties:
                        type: string
                    hostnames:
                      maxItems: 16
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 253
                    matches:
                      description: As in an HTTPRoute rule. The default is every request.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          path:
                            type: object
                            required:
                              - value
                            properties:
                              type:
                                type: string
                                enum:
                                  - Exact
                                  - PathPrefix
                                  - RegularExpression
                              value:
                                type: string
                                maxLength: 1024
                          method:
                            type: string
                            maxLength: 16
                          headers:
                            maxItems: 15
                            type: array
                            items:
                              type: object
                              required:
                                - name
                                - value
                              properties:
                                type:
                                  type: string
                                  enum:
                                    - Exact
                                    - RegularExpression
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                value:
                                  type: string
                                  maxLength: 4096
                    filters:
                      description: As in an HTTPRoute rule.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    timeouts:
                      description: As in an HTTPRoute rule.
                      type: object
                      properties:
                        request:
                          type: string
                          minLength: 1
                          maxLength: 253
                        backendRequest:
                          type: string
                          minLength: 1
                          maxLength: 253
                    port:
                      description: The pods' port. The default is the containerPort named http, or else the first that is not for monitoring.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    subjectHeader:
                      description: A header with the user's or the conversation's id, whose last digits choose the variant.
                      type: string
                      pattern: ^[A-Za-z0-9_-]{1,256}$
                    stickyCookie:
                      description: The name of a cookie that keeps a caller on one variant during a step.
                      type: string
                      pattern: ^[A-Za-z0-9_-]{1,256}$
                    stickyHeader:
                      description: A request that names a variant in this header goes to it, while it has traffic.
                      type: string
                      pattern: ^[A-Za-z0-9_-]{1,256}$
                    drain:
                      default: 2m
                      description: How long pods stay after their traffic is taken away.
                      type: string
                      maxLength: 64
                      pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d)){1,4}$
                policy:
                  type: object
                  properties:
                    steps:
                      description: The canary's share of traffic at each step, in percent.
                      minItems: 1
                      maxItems: 20
                      type: array
                      items:
                        type: number
                        minimum: 0.01
                        maximum: 100
                    holdback:
                      type: number
                      minimum: 0
                      maximum: 50
                      description: The percentage left on the baseline while step 100 is tested.
                    routing:
                      type: string
                      enum:
                        - sticky
                        - per-request
                      description: With per-request, replies are independent, so a subject may meet both variants.
                    scale:
                      type: object
                      description: The range of the judges' scores.
                      properties:
                        min:
                          type: number
                          minimum: -1000000
                          maximum: 1000000
                        max:
                          type: number
                          minimum: -1000000
                          maximum: 1000000
                        better:
                          type: string
                          enum:
                            - higher
                            - lower
                    sampling:
                      type: object
                      description: The share of each arm to judge. By default, all of the smaller and 1.5 times as many of the larger.
                      properties:
                        baseline:
                          type: number
                          minimum: 0.01
                          maximum: 1
                        canary:
                          type: number
                          minimum: 0.01
                          maximum: 1
                        shadow:
                          type: number
                          minimum: 0.01
                          maximum: 1
                          description: The share of requests that a shadow step answers twice.
                    audience:
                      description: An AgentRollout cannot have one.
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    gate:
                      type: object
                      properties:
                        maxDrop:
                          type: number
                          minimum: 0
                          exclusiveMinimum: true
                          description: The drop in the average that aborts.
                        alpha:
                          type: number
                          minimum: 0
                          exclusiveMinimum: true
                          maximum: 0.5
                          description: The significance level.
                        minInteractions:
                          type: integer
                          minimum: 2
                          maximum: 10000000
                          description: Judged interactions needed in each arm.
                        maxInteractions:
                          type: integer
                          minimum: 2
                          maximum: 10000000
                          description: The rule is read when the smaller arm has this many.
                        minSubjects:
                          type: integer
                          minimum: 2
                          maximum: 10000000
                          description: Distinct subjects needed in each arm.
                        adjustForSubjects:
                          type: boolean
                          description: Later steps allow for how each subject scored in the shadow step.
                    errors:
                      type: object
                      properties:
                        minSubjects:
                          type: integer
                          minimum: 1
                          maximum: 10000000
                          description: Canary subjects that an error must hit to be a surge.
                        minRatio:
                          type: number
                          minimum: 1
                          description: How many times likelier than in the baseline it must be.
                    step:
                      type: object
                      properties:
                        minDuration:
                          type: string
                          maxLength: 64
                          pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d)){1,4}$
                          description: No step advances sooner.
                        maxDuration:
                          type: string
                          maxLength: 64
                          pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d)){1,4}$
                          description: The step's deadline.
                        extendTo:
                          type: string
                          maxLength: 64
                          pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d)){1,4}$
                          description: The deadline of a step that is undecided and still getting scores.
                        stallAfter:
                          type: string
                          maxLength: 64
                          pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d)){1,4}$
                          description: Chat is told when an arm gets no score for this long.
                        readyWithin:
                          type: string
                          maxLength: 64
                          pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d)){1,4}$
                          description: How long the target may take to apply a step.
                    guardrails:
                      description: Limits on scores, categories, judges, issues and metrics, merged into the defaults.
                      x-kubernetes-preserve-unknown-fields: true
                    watch:
                      type: object
                      properties:
                        duration:
                          type: string
                          maxLength: 64
                          pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d)){1,4}$
                          description: How long a promoted variant is watched for a large fall.
                        action:
                          type: string
                          enum:
                            - alert
                            - revert
                          description: With revert, a fall also brings the previous baseline back.
                    approveBefore:
                      maxItems: 20
                      type: array
                      description: Steps that wait for a person.
                      items:
                        type: number
                        minimum: 0.01
                        maximum: 100
                    onNewVariant:
                      type: string
                      enum:
                        - queue
                        - supersede
                      description: What a new variant does to a live rollout.
                  x-kubernetes-validations:
                    - rule: "!has(self.steps) || self.steps.indexOf(100.0) in [-1, self.steps.size() - 1]"
                      message: "steps: 100 can only be the last step"
                    - rule: "!has(self.steps) || self.steps != [100.0] || self.?holdback.orValue(5.0) > 0.0"
                      message: "steps: with no holdback, a lone step of 100 would test nothing"
                    - rule: "!has(self.audience)"
                      message: "audience: an AgentRollout's route knows no subject's attributes"
                    - rule: "!self.?gate.?adjustForSubjects.orValue(false)"
                      message: "gate.adjustForSubjects: needs a shadow step, which an AgentRollout cannot have"
                    - rule: self.?scale.?max.orValue(4.0) - self.?scale.?min.orValue(1.0) > 0.0
                      message: "scale: max must be above min"
                    - rule: "!self.?gate.?maxDrop.hasValue() || self.gate.maxDrop < self.?scale.?max.orValue(4.0) - self.?scale.?min.orValue(1.0)"
                      message: "gate.maxDrop: must be smaller than the scale's range"
                    - rule: "!self.?gate.?maxInteractions.hasValue() || self.gate.maxInteractions >= self.gate.?minInteractions.orValue(200)"
                      message: "gate.maxInteractions: must be at least minInteractions"
                    - rule: "!has(self.step) || !has(self.step.maxDuration) || self.step.maxDuration.matches('[1-9]')"
                      message: "step.maxDuration: must be longer than 0s"
                    - rule: "!has(self.step) || !has(self.step.readyWithin) || self.step.readyWithin.matches('[1-9]')"
                      message: "step.readyWithin: must be longer than 0s"
                    - rule: "!has(self.approveBefore) || self.approveBefore.all(step, step == 100.0 || (has(self.steps) ? step in self.steps : step in [10.0, 5.0, 20.0, 50.0, 100.0]))"
                      message: "approveBefore: must name steps of this policy"
                policyName:
                  description: A shipped policy, instead of policy.
                  type: string
                  enum:
                    - default
                    - fixed-window
                    - low-traffic
                    - small-team
                    - strict
                    - try
              x-kubernetes-validations:
                - rule: "!has(self.policyName) || self.policyName != 'small-team'"
                  message: "policyName: small-team has a shadow step, which an AgentRollout cannot have"
                - rule: "!has(self.policy) || !has(self.policyName)"
                  message: set policy or policyName, not both
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                phase:
                  type: string
                weight:
                  type: number
                drop:
                  type: number
                p:
                  type: number
                reason:
                  type: string
                baseline:
                  type: string
                canary:
                  type: string
                template:
                  type: string
                  description: The variant that the spec describes.
                rolloutId:
                  type: string
                route:
                  type: string
                  description: The HTTPRoute's name.
                replicas:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The baseline's pods.
                selector:
                  type: string
                  description: Selects every variant's pods, for autoscalers.
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      lastTransitionTime:
                        type: string
              default:
                observedGeneration: -1
