# As runner-cpu.yaml, for the jobs that need a GPU. For suites that name a model, add &labels=MODEL to the address.
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: photofinish-gpu
  namespace: photofinish
spec:
  pollingInterval: 15
  maxReplicaCount: 4
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 5
  scalingStrategy: {strategy: accurate}
  rollout: {strategy: gradual}
  triggers:
    - type: metrics-api
      authenticationRef: {name: photofinish-runner}
      metadata:
        url: http://photofinish.photofinish.svc:8080/api/v1/queue?only_for=gpu
        valueLocation: queued
        targetValue: "1"
        authMode: bearer
  jobTargetRef:
    backoffLimit: 0
    template:
      metadata:
        labels: {app.kubernetes.io/name: photofinish-runner}
      spec:
        restartPolicy: Never
        automountServiceAccountToken: false
        enableServiceLinks: false
        tolerations:
          - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        containers:
          - name: runner
            image: photofinish-runner
            args: [runner, --once, --only-for, gpu]
            env:
              - {name: PHOTOFINISH_URL, value: "http://photofinish.photofinish.svc:8080"}
              - {name: PHOTOFINISH_LOG_FORMAT, value: json}
              - {name: PHOTOFINISH_LIMIT_MEMORY, value: 3584MiB}
              - name: PHOTOFINISH_TOKEN
                valueFrom: {secretKeyRef: {name: photofinish-runner, key: token}}
            resources:
              requests: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}
              limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}
            securityContext:
              capabilities: {add: [SYS_ADMIN, NET_ADMIN, SYS_PTRACE]}
              seccompProfile: {type: Unconfined}
              appArmorProfile: {type: Unconfined}
            volumeMounts:
              - {name: work, mountPath: /var/cache/photofinish}
        volumes:
          - {name: work, emptyDir: {}}
