# Gives the runners the profile in deploy/apparmor/photofinish-runner. A node that has not loaded it cannot start them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ScaledJob}
    patch: |
      - op: replace
        path: /spec/jobTargetRef/template/spec/containers/0/securityContext/appArmorProfile
        value: {type: Localhost, localhostProfile: photofinish-runner}
