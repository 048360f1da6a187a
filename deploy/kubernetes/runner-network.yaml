# A job's set-up has its pod's network: the server, DNS and the internet, and nothing else of the cluster or the cloud.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: photofinish-runner
  namespace: photofinish
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: photofinish-runner}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: photofinish-server}
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
