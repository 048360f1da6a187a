# KEDA asks for the queue's depth with the runners' own token, so it counts only what they may take.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: photofinish-runner
  namespace: photofinish
spec:
  secretTargetRef:
    - {parameter: token, name: photofinish-runner, key: token}
