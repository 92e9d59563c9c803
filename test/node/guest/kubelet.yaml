apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
resolvConf: ""
clusterDomain: cluster.local
clusterDNS: [10.0.2.15]
# Most images are in no registry, and could not be got back.
imageGCHighThresholdPercent: 100
# Only the test's own network namespace reaches it.
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
# The usual wait before a restart doubles up to five minutes.
featureGates: { KubeletCrashLoopBackOffMax: true }
crashLoopBackOff: { maxContainerRestartPeriod: 10s }
