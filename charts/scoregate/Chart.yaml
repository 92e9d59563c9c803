apiVersion: v2
name: scoregate
description: A canary controller for AI agents, in which judge scores decide whether a new variant goes on.
type: application
version: 0.3.0
appVersion: "0.3.0"
kubeVersion: ">=1.30.0-0"
