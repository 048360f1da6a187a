apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - server.yaml
  - runner-network.yaml
  - runner-token.yaml
  - runner-cpu.yaml
  - runner-gpu.yaml
# For nodes with Ubuntu 25.04 or later, load deploy/apparmor/photofinish-runner on each, and uncomment the next line.
# components: [apparmor]
# Where you have pushed the two images.
images:
  - {name: photofinish-server, newName: registry.example.org/photofinish-server, newTag: 0.1.0}
  - {name: photofinish-runner, newName: registry.example.org/photofinish-runner, newTag: 0.1.0}
