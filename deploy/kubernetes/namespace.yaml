apiVersion: v1
kind: Namespace
metadata:
  name: photofinish
  labels:
    # For the capabilities with which a runner makes its sandbox.
    pod-security.kubernetes.io/enforce: privileged
