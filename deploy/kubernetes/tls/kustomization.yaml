# Mutual TLS, from a Secret named shaped-tls with tls.crt, tls.key and ca.crt, as cert-manager
# writes it. The pods follow the Secret without a restart.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../base

patches:
  - path: deployment.yaml
