# It needs KEDA 2.16 or later, for `appArmorProfile`. Before 2.19, `accurate` starts spare pods near the maximum.
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: photofinish-cpu
  namespace: photofinish
spec:
  pollingInterval: 15
  maxReplicaCount: 20
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 5
  # `queued` leaves out the jobs that pods have taken, so only the pods that have not started are subtracted from it.
  scalingStrategy: {strategy: accurate}
  rollout: {strategy: gradual}
  triggers:
    - type: metrics-api
      authenticationRef: {name: photofinish-runner}
      metadata:
        url: http://photofinish.photofinish.svc:8080/api/v1/queue
        valueLocation: queued
        targetValue: "1"
        authMode: bearer
  jobTargetRef:
    # The server queues a lost job again.
    backoffLimit: 0
    template:
      metadata:
        labels: {app.kubernetes.io/name: photofinish-runner}
      spec:
        restartPolicy: Never
        automountServiceAccountToken: false
        enableServiceLinks: false
        containers:
          - name: runner
            image: photofinish-runner
            args: [runner, --once]
            env:
              - {name: PHOTOFINISH_URL, value: "http://photofinish.photofinish.svc:8080"}
              - {name: PHOTOFINISH_LOG_FORMAT, value: json}
              # For each of the two sides, so that a job passes this before the pod passes its own.
              - {name: PHOTOFINISH_LIMIT_MEMORY, value: 3584MiB}
              - name: PHOTOFINISH_TOKEN
                valueFrom: {secretKeyRef: {name: photofinish-runner, key: token}}
            # Whole cores, and as much as is requested: with the static CPU manager, they are the pod's alone.
            resources:
              requests: {cpu: "2", memory: 8Gi}
              limits: {cpu: "2", memory: 8Gi}
            # For bubblewrap, which drops them before any job runs.
            securityContext:
              capabilities: {add: [SYS_ADMIN, NET_ADMIN, SYS_PTRACE]}
              seccompProfile: {type: Unconfined}
              appArmorProfile: {type: Unconfined}
            volumeMounts:
              - {name: work, mountPath: /var/cache/photofinish}
        volumes:
          - {name: work, emptyDir: {}}
