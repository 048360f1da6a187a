apiVersion: apps/v1
kind: Deployment
metadata:
  name: photofinish
  namespace: photofinish
spec:
  replicas: 2
  # One new pod at a time, so that the database needs room for one more server. An old one goes only when it is ready.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: photofinish-server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: photofinish-server}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: photofinish-server
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - secretRef: {name: photofinish}
          env:
            - {name: PHOTOFINISH_LOG_FORMAT, value: json}
            # Required here: each replica would otherwise make up its own.
            - name: PHOTOFINISH_ADMIN_TOKEN
              valueFrom: {secretKeyRef: {name: photofinish, key: PHOTOFINISH_ADMIN_TOKEN}}
            - name: PHOTOFINISH_WEBHOOK_SECRET
              valueFrom: {secretKeyRef: {name: photofinish, key: PHOTOFINISH_WEBHOOK_SECRET}}
          # It does not answer until its migrations have ended.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 720
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 8
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: mirrors, mountPath: /var/lib/photofinish}
            - {name: temporary, mountPath: /tmp}
      volumes:
        - {name: mirrors, emptyDir: {}}
        - {name: temporary, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: photofinish
  namespace: photofinish
spec:
  selector: {app.kubernetes.io/name: photofinish-server}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: photofinish
  namespace: photofinish
spec:
  minAvailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: photofinish-server}
