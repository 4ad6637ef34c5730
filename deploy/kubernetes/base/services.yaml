# One address. It balances connections, so each client stays with one pod for a while.
apiVersion: v1
kind: Service
metadata:
  name: shaped
spec:
  ports:
    - { name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc }
---
# An address for each ready pod, for clients that balance calls: dns:///shaped-headless:50051
apiVersion: v1
kind: Service
metadata:
  name: shaped-headless
spec:
  clusterIP: None
  ports:
    - { name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc }
    - { name: metrics, port: 9464, targetPort: metrics }
